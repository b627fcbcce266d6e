// Lets GCC call glibc's vector functions (libmvec, within 4 ulp) in loops. glibc itself declares
// them only under -ffast-math, which would also lose NaN.
#pragma once

#include <cmath>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
#if __GLIBC_PREREQ(2, 35)
[[gnu::simd("notinbranch")]] float erff(float) noexcept;
[[gnu::simd("notinbranch")]] float tanhf(float) noexcept;
#endif
}
#endif
