// Puts a tensor in the TensorLoupe window, from C++17 on Linux, with no library to link.
//
//     tensorloupe::show(pointer, {3, 640, 640}, "fed");
//     tensorloupe::show(mat, "frame");      // a cv::Mat, whose BGR is shown as colour
//     tensorloupe::show(matrix, "scores");  // an Eigen matrix, array or expression
//
// The same name updates in place. A call does not wait for the window, and starts one if none is open. It
// returns false, and warns once on standard error, if nothing will be shown.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

namespace tensorloupe {
namespace detail {

using Shape = std::vector<std::int64_t>;

inline bool refuse(const std::string& why) {
    static std::mutex mutex;
    static std::set<std::string> warned;
    const std::lock_guard<std::mutex> lock(mutex);
    if (warned.insert(why).second) std::fprintf(stderr, "tensorloupe::show: %s\n", why.c_str());
    return false;
}

inline std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

/// Returns the inbox, or nothing if another user could put files in it.
inline std::string privateFolder(bool& belongsToAnother) {
    const std::string chosen = environment("TENSORLOUPE_INBOX"), runtime = environment("XDG_RUNTIME_DIR");
    std::string folder = !chosen.empty()    ? chosen
                         : !runtime.empty() ? runtime + "/tensorloupe-inbox"
                                            : "/tmp/tensorloupe-inbox-" + std::to_string(geteuid());
    mkdir(folder.c_str(), 0700);
    struct stat status {};
    const bool exists = (chosen.empty() ? lstat : stat)(folder.c_str(), &status) == 0;
    belongsToAnother = status.st_uid != geteuid();
    // A container's root may write to the folder that its user has mounted.
    const bool isOurs = !belongsToAnother || (!chosen.empty() && geteuid() == 0);
    if (exists && isOurs && S_ISDIR(status.st_mode) && (status.st_mode & (chosen.empty() ? 077 : 002)) == 0)
        return folder;
    refuse(folder + " is not a private folder of yours");
    return {};
}

/// Escapes what could lead out of the folder, hide the file or pass for its suffix.
inline std::string fileStem(const std::string& name) {
    constexpr std::size_t longest = 200;
    std::string stem;
    for (const char c : name) {
        const auto code = static_cast<unsigned char>(c);
        const char* digits = "0123456789ABCDEF";
        stem += code < ' ' || std::strchr("/\\.%", c) ? std::string{'%', digits[code / 16], digits[code % 16]}
                                                      : std::string{c};
    }
    if (stem.size() > longest)
        stem = stem.substr(0, longest - 21) + ' ' + std::to_string(std::hash<std::string>{}(stem));
    return stem.empty() ? "x" : stem;
}

inline std::string findProgram() {
    std::string name = environment("TENSORLOUPE").empty() ? "tensorloupe" : environment("TENSORLOUPE");
    if (name.find('/') != std::string::npos) return access(name.c_str(), X_OK) == 0 ? name : "";
    std::istringstream folders(environment("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (access((folder += '/' + name).c_str(), X_OK) == 0) return folder;
    }
    return {};
}

/// The window is a grandchild, so that it outlives the program and leaves no zombie. It keeps `lock`.
inline void startWindow(const std::string& program, int lock) {
    const pid_t child = fork();
    if (child > 0) waitpid(child, nullptr, 0);
    if (child != 0) return;
    if (setsid() >= 0 && fork() == 0) {
        const int nothing = open("/dev/null", O_RDWR);
        for (const int stream : {0, 1, 2}) dup2(nothing, stream);
        dup2(dup(lock), 3);
        // The program's sockets, pipes and devices must close when it ends.
        for (int other = 4; other < 4096; ++other) close(other);
        execl(program.c_str(), program.c_str(), static_cast<char*>(nullptr));
    }
    _exit(0);
}

/// Returns whether a window watches the folder, or is about to. A program starts one at most.
inline bool ensureWindow(const std::string& folder) {
    static std::atomic<bool> hasStarted{false};
    const int watched = open((folder + "/.window").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    const int starting = open((folder + "/.starting").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    bool isThere = flock(watched, LOCK_SH | LOCK_NB) != 0 || flock(starting, LOCK_EX | LOCK_NB) != 0;
    close(watched);
    if (!isThere && environment("DISPLAY").empty() && environment("WAYLAND_DISPLAY").empty()) {
        refuse("there is no display, and no window is open");
    } else if (!isThere && findProgram().empty()) {
        refuse(
            "the program was not found; put tensorloupe on the path, or name it in the environment variable "
            "TENSORLOUPE");
    } else if (!isThere) {
        isThere = !hasStarted.exchange(true);
        isThere ? startWindow(findProgram(), starting) : void(refuse("the window has closed"));
    }
    close(starting);
    return isThere;
}

/// A loop that numbers its names must not fill the disk.
inline void forgetOldFiles(const std::string& newest) {
    constexpr std::size_t mostNames = 32;
    static std::mutex mutex;
    static std::deque<std::string> paths;
    const std::lock_guard<std::mutex> lock(mutex);
    paths.erase(std::remove(paths.begin(), paths.end(), newest), paths.end());
    paths.push_back(newest);
    if (paths.size() <= mostNames) return;
    unlink(paths.front().c_str());
    paths.pop_front();
}

inline std::string npyHeader(char kind, std::size_t bytesEach, const Shape& shape) {
    const char order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';
    std::string text = std::string("{'descr': '") + order + kind + std::to_string(bytesEach) +
                       "', 'fortran_order': False, 'shape': (";
    for (const std::int64_t extent : shape) text += std::to_string(extent) + ',';
    text += ")}";
    text.append(63 - (text.size() + 10) % 64, ' ') += '\n';
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(text.size() % 256) +
           static_cast<char>(text.size() / 256) + text;
}

/// `kind` is NumPy's letter: b, i, u or f.
inline bool showBytes(const void* values, char kind, std::size_t bytesEach, const Shape& shape,
                      const std::string& name) {
    constexpr double mostBytes = 1 << 30;
    auto bytes = static_cast<double>(bytesEach);
    for (const std::int64_t extent : shape) bytes *= extent < 0 ? 2 * mostBytes : static_cast<double>(extent);
    if (bytes > mostBytes || shape.size() > 8)
        return refuse(name + " has a negative extent, or is over 8 axes or 1 GiB");
    if (!values && bytes > 0) return refuse(name + " is a null pointer");

    bool belongsToAnother = false;
    const std::string folder = privateFolder(belongsToAnother);
    if (folder.empty()) return false;
    const bool isWatched = ensureWindow(folder);
    // A folder that the user chose may be watched from another machine.
    if (!isWatched && environment("TENSORLOUPE_INBOX").empty()) return false;

    std::string temporary = folder + "/.XXXXXX";
    const std::string stem = folder + '/' + fileStem(name), header = npyHeader(kind, bytesEach, shape);
    std::FILE* file = fdopen(mkstemp(temporary.data()), "wb");
    if (!file) return refuse(folder + ": " + std::strerror(errno));
    if (belongsToAnother) fchmod(fileno(file), 0644);
    const bool isWritten = std::fwrite(header.data(), header.size(), 1, file) == 1 &&
                           (bytes == 0 || std::fwrite(values, static_cast<std::size_t>(bytes), 1, file) == 1);
    if (std::fclose(file) != 0 || !isWritten ||
        std::rename(temporary.c_str(), (stem + ".npy").c_str()) != 0) {
        refuse(folder + ": " + std::strerror(errno));
        unlink(temporary.c_str());
        return false;
    }
    unlink((stem + ".npz").c_str());
    forgetOldFiles(stem + ".npy");
    return isWatched;
}

/// Takes a list or a vector of any integers.
struct Extents {
    Extents() = default;
    template <class... Integers, class = std::enable_if_t<(std::is_integral_v<Integers> && ...)>>
    Extents(Integers... each) : shape{static_cast<std::int64_t>(each)...} {}
    template <class Integer>
    Extents(const std::vector<Integer>& all) : shape(all.begin(), all.end()) {}

    Shape shape;
};

} // namespace detail

/// The values lie in row-major order, with no gaps.
template <class Number>
bool show(const Number* values, const detail::Extents& extents, const std::string& name = "x") {
    static_assert(std::is_arithmetic_v<Number> && sizeof(Number) <= 8,
                  "show takes bool, integers, float or double");
    constexpr char kind = std::is_same_v<Number, bool>       ? 'b'
                          : std::is_floating_point_v<Number> ? 'f'
                          : std::is_signed_v<Number>         ? 'i'
                                                             : 'u';
    return detail::showBytes(values, kind, sizeof(Number), extents.shape, name);
}

/// Takes a cv::Mat. Three or four channels are taken as BGR, as cv::imshow takes them.
template <class Mat>
auto show(const Mat& mat, const std::string& name = "x") -> decltype(mat.isContinuous(), mat.data, true) {
    // These are the kinds of OpenCV's depths, from CV_8U to CV_16F.
    const std::string kinds = "uiuiifff";
    if (mat.empty() || mat.depth() >= static_cast<int>(kinds.size()))
        return detail::refuse(name + " is empty, or of an unknown depth");
    detail::Shape shape;
    for (int axis = 0; axis < mat.dims; ++axis) shape.push_back(mat.size[axis]);
    if (mat.channels() > 1) shape.push_back(mat.channels());
    const bool isBgr = mat.channels() == 3 || mat.channels() == 4;
    const Mat whole = isBgr || !mat.isContinuous() ? mat.clone() : mat;
    const std::size_t bytesEach = mat.elemSize1(), pixelBytes = mat.elemSize();
    for (std::size_t pixel = 0, count = isBgr ? mat.total() : 0; pixel < count; ++pixel) {
        unsigned char* blue = whole.data + pixel * pixelBytes;
        std::swap_ranges(blue, blue + bytesEach, blue + 2 * bytesEach);
    }
    return detail::showBytes(whole.data, kinds[static_cast<std::size_t>(mat.depth())], bytesEach, shape,
                             name);
}

/// Takes a cv::MatExpr, such as `mat * 2`.
template <class Expression>
auto show(const Expression& expression, const std::string& name = "x")
    -> decltype(expression.op, expression.a.isContinuous(), true) {
    const decltype(expression.a) mat = expression;
    return show(mat, name);
}

/// Takes an Eigen matrix, array or expression, in either storage order.
template <class Matrix>
auto show(const Matrix& matrix, const std::string& name = "x") -> decltype(matrix.eval().coeff(0, 0), true) {
    using Number = std::remove_cv_t<typename Matrix::Scalar>;
    const auto& evaluated = matrix.eval();
    // A vector of bool would have no pointer.
    std::vector<std::conditional_t<std::is_same_v<Number, bool>, std::uint8_t, Number>> values;
    for (decltype(evaluated.rows()) row = 0; row < evaluated.rows(); ++row) {
        for (decltype(row) column = 0; column < evaluated.cols(); ++column)
            values.push_back(evaluated.coeff(row, column));
    }
    return show(values.data(), {evaluated.rows(), evaluated.cols()}, name);
}

} // namespace tensorloupe
