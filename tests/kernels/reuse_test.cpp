#include <QTemporaryDir>
#include <QTest>
#include <fstream>

#include "kernels/block_pool.h"
#include "kernels/cast.h"
#include "kernels/opencl/platform.h"
#include "kernels/opencl/program_cache.h"

using namespace loupe;
using opencl::ProgramCache;
namespace fs = std::filesystem;

/// What is kept to save time: blocks of memory, and built programs.
class ReuseTest : public QObject {
    Q_OBJECT

private slots:
    void aBlockServesOnlyAboutItsOwnSize() {
        int block = 0;
        BlockPool pool(1000, [](void*) {});
        pool.give({&block, 100});
        QVERIFY(!pool.take(101).handle);
        QVERIFY(!pool.take(50).handle);
        QCOMPARE(pool.take(95).handle, &block);
        QVERIFY(!pool.take(95).handle);
    }

    void idleBlocksStayWithinTheLimit() {
        std::array<int, 4> blocks{};
        std::vector<void*> released;
        BlockPool pool(250, [&](void* handle) { released.push_back(handle); });
        for (int i = 0; i < 3; ++i) pool.give({&blocks[i], 100});
        QCOMPARE(released, std::vector<void*>{&blocks[0]});

        pool.give({&blocks[3], 900});
        QCOMPARE(pool.idleBytes(), 900U);
        QVERIFY(!pool.take(500).handle);
        QCOMPARE(pool.idleBytes(), 0U);
        QCOMPARE(released.size(), 4U);
    }

    void aReusedBufferHasCleanSlack() {
        constexpr std::size_t bytes = 1 << 20;
        std::memset(Buffer::allocate(bytes + 1000).data(), 1, bytes + 1000);
        const Buffer next = Buffer::allocate(bytes);
        QCOMPARE(std::count(next.as<char>() + bytes, next.as<char>() + bytes + Buffer::slack, 0),
                 Index{Buffer::slack});
    }

    void onlyTheSameProgramLoads() {
        const QTemporaryDir folder;
        const ProgramCache cache(folder.filePath("new").toStdString());
        const std::string binary("a\0b\n", 4);
        cache.save({"cast", "1"}, binary);
        QCOMPARE(cache.load({"cast", "1"}), binary);
        QVERIFY(cache.load({"cast", "2"}).empty());
        QVERIFY(cache.load({"nms", "1"}).empty());
    }

    void aFolderThatCannotBeMadeIsIgnored() {
        const QTemporaryDir folder;
        std::ofstream(folder.filePath("file").toStdString()) << "in the way";
        const ProgramCache cache(folder.filePath("file/cache").toStdString());
        cache.save({"cast", "1"}, "binary");
        QVERIFY(cache.load({"cast", "1"}).empty());
    }

    void aDamagedProgramIsBuiltAgain() {
        // The driver starts first, so that it keeps its own cache where it was.
        QVERIFY2(!opencl::listDevices().devices.empty(), opencl::listDevices().problem.c_str());
        const QTemporaryDir folder;
        qputenv("XDG_CACHE_HOME", folder.path().toUtf8());
        const auto castOnNewDevice = [] {
            const auto device = makeOpenClBackend(0);
            const Buffer x = device->upload(Buffer::copyOf(std::vector{7.5F}));
            return *device->download(castKernel({*device}, {DType::Float32, DType::Int32, 1}, x)).as<int>();
        };
        QCOMPARE(castOnNewDevice(), 7);
        const fs::path file = fs::directory_iterator(ProgramCache::usualFolder())->path();
        const auto size = fs::file_size(file);

        // Each build writes the file anew, and a load does not.
        const auto isBuiltAgain = [&] {
            const auto stamp = fs::last_write_time(file) - std::chrono::hours(1);
            fs::last_write_time(file, stamp);
            return castOnNewDevice() == 7 && fs::last_write_time(file) != stamp;
        };
        QVERIFY(!isBuiltAgain());
        std::fstream(file, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(size / 2))
            << "damage";
        QVERIFY(isBuiltAgain());
        for (const std::uintmax_t kept : {size / 2, std::uintmax_t{0}}) {
            fs::resize_file(file, kept);
            QVERIFY(isBuiltAgain());
        }
        QVERIFY(!isBuiltAgain());
        QCOMPARE(castOnNewDevice(), 7);
    }
};

QTEST_APPLESS_MAIN(ReuseTest)
#include "reuse_test.moc"
