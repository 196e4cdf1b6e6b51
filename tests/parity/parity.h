#pragma once

#include <random>

#include "kernels/kernel.h"

// These cases hold every backend to the reference's bits. They use no Qt, so that they can be taken to a
// machine with a GPU.
namespace loupe::parity {

struct Output {
    std::string name;
    DType dtype;
    Buffer values;
    /// Only transcendental functions have a tolerance. Otherwise the bits must match, any NaN counting as any
    /// other.
    double relativeTolerance = 0;
};

using Inputs = std::vector<Buffer>;
using Outputs = std::vector<Output>;

struct Case {
    std::string name;
    /// The inputs are on the host. `run` is given them already uploaded to its backend.
    Inputs inputs;
    std::function<Outputs(const Context&, const Inputs&)> run;
    /// A device that cannot compute in this dtype skips the case, and that is counted.
    DType arithmetic = DType::Bool;
};

using Check = std::function<void(const Case&)>;

/// Draws seeded values, weighted toward ties and the edges of each dtype.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    Index between(Index lowest, Index highest) {
        return lowest + static_cast<Index>(engine_() % (highest - lowest + 1));
    }
    bool oneIn(Index n) { return between(1, n) == 1; }
    double uniform(double lowest, double highest) {
        return lowest + (highest - lowest) * static_cast<double>(engine_() >> 11) * 0x1p-53;
    }
    template <class T>
    T pick(const std::vector<T>& choices) {
        return choices[between(0, std::ssize(choices) - 1)];
    }

    /// Returns small values that tie, with one in `rarity` a limit, a NaN, a rounding boundary or arbitrary
    /// bits.
    Buffer values(DType dtype, Index count, Index rarity = 8);
    /// Returns finite floats whose sum depends on the order of adding.
    Buffer reals(DType dtype, Index count);

private:
    std::uint64_t awkwardBits(DType dtype);

    std::mt19937_64 engine_;
};

struct Family {
    std::string name;
    void (*generate)(Random&, const Check&);
};
const std::vector<Family>& families();

void everyNarrowCast(Random& random, const Check& check);
void wideCasts(Random& random, const Check& check);
void dilations(Random& random, const Check& check);
void flatDilations(Random& random, const Check& check);
void dilationGradients(Random& random, const Check& check);
void suppressions(Random& random, const Check& check);
void spreadSuppressions(Random& random, const Check& check);
/// These cover turned boxes, float64 boxes and the measures other than IoU.
void otherSuppressions(Random& random, const Check& check);
/// These are enough boxes for `cpu` to use tiles.
void manySuppressions(Random& random, const Check& check);
/// This is not among the families, since a device has no Soft-NMS.
void softSuppressions(Random& random, const Check& check);
void streamedResults(Random& random, const Check& check);
void wheres(Random& random, const Check& check);
void selectsAndCopies(Random& random, const Check& check);
void arithmetic(Random& random, const Check& check);
void sumsAndResizes(Random& random, const Check& check);
void productsAndExtremes(Random& random, const Check& check);
void resamplings(Random& random, const Check& check);

struct Tally {
    int compared = 0;
    int skipped = 0;
    /// Each names the backend, the case, the output and the first element that differs.
    std::vector<std::string> failures;
};

/// Runs a family on the reference and on each backend; on `cpu`, once for each vector target of this machine.
Tally compare(const Family& family, const std::vector<Backend*>& backends);

} // namespace loupe::parity
