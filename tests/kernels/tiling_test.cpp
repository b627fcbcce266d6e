// The cost model, with the published figures of cards that have not run it.
#include "kernels/common/tiling.hpp"

#include <gtest/gtest.h>

namespace convscope::test {
namespace {

using namespace kernels;

struct Card {
    const char* name;
    int capability;
    int multiprocessors;
    int shared_kilobytes;
    double boost_gigahertz;
    double float_teraflops;
    double half_teraflops;  ///< Dense, on tensor cores, with sums in fp32.
    TileMath in_fp32;
    TileMath in_fp16;

    Gpu gpu() const { return Gpu::of(name, capability, multiprocessors, 1024 * shared_kilobytes); }
};

// From NVIDIA's whitepapers and data sheets.
constexpr std::array kCards{
    Card{"NVIDIA GeForce GTX 1660 Ti", 75, 24, 64, 1.77, 5.44, 0, TileMath::Float, TileMath::Float},
    Card{"NVIDIA GeForce RTX 2080 Ti", 75, 68, 64, 1.545, 13.4, 53.8, TileMath::Float,
         TileMath::Half},
    Card{"Tesla T4", 75, 40, 64, 1.59, 8.1, 65, TileMath::Float, TileMath::Half},
    Card{"NVIDIA GeForce RTX 3080", 86, 68, 99, 1.71, 29.8, 59.5, TileMath::Float, TileMath::Half},
    Card{"NVIDIA GeForce RTX 4090", 89, 128, 99, 2.52, 82.6, 165.2, TileMath::Float,
         TileMath::Half},
    Card{"NVIDIA GeForce RTX 5090", 120, 170, 99, 2.407, 104.8, 209.5, TileMath::Float,
         TileMath::Half},
    Card{"NVIDIA A100-SXM4-80GB", 80, 108, 163, 1.41, 19.5, 312, TileMath::Split, TileMath::Half}};

ConvProblem square_conv(int batch, int channels, int side, Precision precision) {
    const Axis axis{side, side, 3, 1, 1};
    return {batch, channels, channels, 1, axis, axis, precision};
}

TileShape chosen(const ConvProblem& conv, const Gpu& gpu) {
    return kTileShapes.at(tilings_for(conv, gpu).back().shape);
}

TEST(CostModel, RatesGiveThePublishedPeaks) {
    for (const Card& card : kCards) {
        const double cycles = card.multiprocessors * card.boost_gigahertz / 1000;
        EXPECT_NEAR(card.gpu().float_rate * cycles, card.float_teraflops, 0.1) << card.name;
        EXPECT_NEAR(card.gpu().half_rate * cycles, card.half_teraflops, 0.2) << card.name;
    }
}

TEST(CostModel, TensorCoresAreUsedOnlyWhereTheyAreFaster) {
    for (const Card& card : kCards) {
        for (const int batch : {1, 64}) {
            EXPECT_EQ(chosen(square_conv(batch, 256, 14, Precision::Full), card.gpu()).math,
                      card.in_fp32)
                << card.name;
            EXPECT_EQ(chosen(square_conv(batch, 256, 14, Precision::Half), card.gpu()).math,
                      card.in_fp16)
                << card.name;
        }
    }
}

TEST(CostModel, EveryTileFitsTheCardsSharedMemory) {
    for (const Card& card : kCards) {
        for (const Tiling& tiling :
             tilings_for(square_conv(64, 512, 28, Precision::Half), card.gpu())) {
            const TileShape& shape = kTileShapes.at(tiling.shape);
            EXPECT_LE(shape.stages * (shape.pixels + shape.channels) * 128,
                      1024 * card.shared_kilobytes)
                << card.name;
        }
    }
}

TEST(CostModel, TheChoiceFollowsTheShape) {
    const Gpu h100 = Gpu::of("NVIDIA H100 80GB HBM3", 90, 132, 227 * 1024);
    EXPECT_GT(tilings_for(square_conv(1, 512, 7, Precision::Half), h100).back().parts, 1);
    EXPECT_EQ(tilings_for(square_conv(64, 512, 28, Precision::Half), h100).back().parts, 1);
    EXPECT_GE(chosen(square_conv(64, 512, 28, Precision::Half), h100).channels, 128);
    EXPECT_EQ(chosen(square_conv(64, 16, 112, Precision::Half), h100).channels, 32);
    EXPECT_EQ(chosen(square_conv(1, 256, 14, Precision::Full), h100).math, TileMath::Split);
    EXPECT_EQ(chosen(square_conv(1, 256, 14, Precision::Full), h100.with_code_for(75)).math,
              TileMath::Float);
}

}  // namespace
}  // namespace convscope::test
