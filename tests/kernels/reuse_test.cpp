#include <QTemporaryDir>
#include <QTest>
#include <algorithm>
#include <array>
#include <fstream>

#include "kernels/block_pool.h"
#include "kernels/buffer.h"
#include "kernels/opencl/program_cache.h"
#include "kernels/shape.h"
#include "tests/suite.h"

using namespace loupe;
using opencl::ProgramCache;
namespace fs = std::filesystem;

/// Tests what is kept to save time: blocks of memory, and built programs.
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

    void aDamagedProgramReadsAsNothing() {
        const QTemporaryDir folder;
        const ProgramCache cache(folder.path().toStdString());
        const ProgramCache::Key key{"cast", "1"};
        cache.save(key, std::string(1000, 'a'));
        QCOMPARE(cache.load(key).size(), 1000U);

        const fs::path file = fs::directory_iterator(folder.path().toStdString())->path();
        std::fstream(file, std::ios::in | std::ios::out).seekp(500) << "damage";
        QVERIFY(cache.load(key).empty());
        for (const std::uintmax_t kept : {500, 0}) {
            cache.save(key, std::string(1000, 'a'));
            fs::resize_file(file, kept);
            QVERIFY(cache.load(key).empty());
        }
    }
};

REGISTER_SUITE(ReuseTest);
#include "reuse_test.moc"
