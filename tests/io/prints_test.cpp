#include "tests/io/scratch.h"
#include "tests/suite.h"

using namespace loupe;

class PrintsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private slots:
    void printsLoad_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        const auto add = [](const char* name, const char* text, const char* expected) {
            QTest::newRow(name) << text << expected;
        };
        add("NumPy", "[[ 1.5 -2. ]\n [ 3.   4. ]]", "float32 2×2: 1.5 -2 3 4");
        add("a column", "[[1]\n [2]]", "int64 2×1: 1 2");
        add("flags", "[ True False]", "bool 2: true false");
        add("not finite", "[[nan, -inf], [1e-3, 2.5e+02]]", "float32 2×2: nan -inf 0.001 250");
        add("a repr", "array([[1, 2]], dtype=uint8)", "uint8 1×2: 1 2");
        add("a stated shape", "array([1., 2.], shape=(2,), dtype=float32)", "float32 2: 1 2");
        add("a session's outputs", "[array([[0.5, 1. ]], dtype=float32)]", "float32 1×1×2: 0.5 1");
        add("NumPy 2's numbers", "[np.float32(0.5), np.float32(2.0)]", "float32 2: 0.5 2");
        add("a device",
            "tensor([1.5000, 2.0000], device='cuda:0',\n       dtype=torch.bfloat16, grad_fn=<MulBackward0>)",
            "bfloat16 2: 1.5 2");
        add("a scalar", "tensor(0.2500, requires_grad=True)", "float32 scalar: 0.25");
        add("nothing found", "tensor([], size=(0, 6))", "float32 0×6:");
        add("a loop", "tensor([1., 2.])\r\ntensor([3., 4.])\r\n", "float32 2×2: 1 2 3 4");
        add("a prompt", ">>> print('boxes:', b)\nboxes: tensor([[1, 2]])", "int64 1×2: 1 2");
        add("TensorFlow", "tf.Tensor(\n[[1 2]], shape=(1, 2), dtype=int32)", "int32 1×2: 1 2");
        add("a variable",
            "<tf.Variable 'w:0' shape=(2,) dtype=float16, numpy=array([1., 2.], dtype=float16)>",
            "float16 2: 1 2");
        add("OpenCV", "M = \n[1, 2.5;\n 3, 4]", "float32 2×2: 1 2.5 3 4");
        add("JSON as before", "[[1, 2], [3, 4]]", "float32 2×2: 1 2 3 4");
        add("a shape and a bare label", "torch.Size([2])\nkept tensor([1, 2])", "int64 2: 1 2");
    }

    void printsLoad() {
        QFETCH(const QString, text);
        QFETCH(const QString, expected);
        QCOMPARE(outcomeOf(scratch_.write(text.toStdString())), expected);
    }

    void brokenPrintsSayWhatToDo() {
        const std::pair<std::string, const char*> cases[] = {
            {"tensor([1., 2.,  ..., 8., 9.])", "set_printoptions(profile=\"full\")"},
            {"[[1 2]\n ...\n [3 4]]", "threshold=sys.maxsize"},
            {"[[1 2]\n [3]]", "should be 2 like the first"},
            {"tensor([[1., 2.],\n [3.,", "cut off"},
            {"array([1, two])", "line 1: expected a number"},
            {"<tf.Tensor: shape=(2,), dtype=float32>", "not its values"},
            {"array([300], dtype=uint8)", "uint8 cannot hold 300"},
            {"tensor(" + std::string(9999, '['), "more than 8 axes"}};
        for (const auto& [text, advice] : cases) {
            const QString outcome = outcomeOf(scratch_.write(text));
            QVERIFY2(outcome.startsWith("error") && outcome.contains(advice), qPrintable(outcome));
        }
    }

    void aPrintKnowsItsPrecision() {
        const auto precisionOf = [&](const char* text) { return loadFile(scratch_.write(text), {}).printed; };
        QCOMPARE(precisionOf("tensor([0.1235, 2.0000])").absolute, 5e-5);
        QVERIFY(qAbs(precisionOf("[1.235e+02 4.000e-03]").at(100) - 0.05) < 1e-4);
        QVERIFY(precisionOf("tensor([1., 2.])").isExact());
        QVERIFY(precisionOf("[0.5 1.  0.1]").isExact() && precisionOf("[0.25 0.125]").isExact());
        QCOMPARE(precisionOf("tensor([0.2500, 0.1250])").absolute, 5e-5);
    }

    void aPrintCanBeBoxes() {
        const auto path = scratch_.write("tensor([[10.0000, 20.0000, 40.5000, 60.0000, 0.7500, 2.0000]])");
        QVERIFY(!loadFile(path, {}).alternatives.empty());
        QCOMPARE(outcomeOf(path, optionsIn("box_format=xyxy")), "10 20 40.5 60 0.75 2");
        const char* ofTorchvision =
            "[{'boxes': tensor([[1., 2., 30., 40.]], grad_fn=<StackBackward0>), 'labels': tensor([7]),\n "
            "'scores': tensor([0.5000], device='cuda:0')}]";
        QCOMPARE(outcomeOf(scratch_.write(ofTorchvision), optionsIn("box_format=xyxy")), "1 2 30 40 0.5 7");
    }
};

REGISTER_SUITE(PrintsTest);
#include "prints_test.moc"
