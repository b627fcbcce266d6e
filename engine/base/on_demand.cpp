#include "engine/base/on_demand.hpp"

#include <array>
#include <mutex>

#include <dlfcn.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"

namespace convscope {

/// As cmake/stubs.c.in defines it.
struct Stubs {  // NOLINT(misc-use-internal-linkage)
    const char* soname;
    const char* const* names;
    void** slots;
    int count;
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] const Stubs convscope_stubs_cairo, convscope_stubs_curl,
    convscope_stubs_egl, convscope_stubs_fontconfig, convscope_stubs_freetype, convscope_stubs_glfw,
    convscope_stubs_heif, convscope_stubs_magick, convscope_stubs_tiff;
// NOLINTEND(readability-identifier-naming)

namespace {

[[noreturn]] void refuse_absent_function() {
    throw MachineError("a library of this system is too old for this");
}

std::optional<std::string> fill(const Stubs& stubs) {
    const Path bundled = own_file().parent_path() / stubs.soname;
    std::error_code ignored;
    void* library = dlopen(
        std::filesystem::exists(bundled, ignored) ? bundled.c_str() : stubs.soname, RTLD_NOW);
    std::string complaint = library != nullptr ? "" : dlerror();
    // Debian 12 has the first and Ubuntu 24.04 the second. The structures that we read are the
    // same.
    if (library == nullptr &&
        std::string_view(stubs.soname).starts_with("libMagickCore-6.Q16.so.")) {
        for (const char* other : {"libMagickCore-6.Q16.so.6", "libMagickCore-6.Q16.so.7"})
            library = library ? library : dlopen(other, RTLD_NOW);
    }
    if (!library) return complaint;
    for (int i = 0; i < stubs.count; ++i) {
        void* function = dlsym(library, stubs.names[i]);
        stubs.slots[i] = function ? function : reinterpret_cast<void*>(&refuse_absent_function);
    }
    return std::nullopt;
}

}  // namespace

const std::optional<std::string>& why_lacking(SystemLibrary library) {
    struct Entry {
        const Stubs* stubs;
        std::once_flag tried;
        std::optional<std::string> complaint;
    };
    static std::array<Entry, 9> entries{{{&convscope_stubs_cairo},
                                         {&convscope_stubs_curl},
                                         {&convscope_stubs_egl},
                                         {&convscope_stubs_fontconfig},
                                         {&convscope_stubs_freetype},
                                         {&convscope_stubs_glfw},
                                         {&convscope_stubs_heif},
                                         {&convscope_stubs_magick},
                                         {&convscope_stubs_tiff}}};
    Entry& entry = entries[static_cast<int>(library)];
    if (entry.stubs) std::call_once(entry.tried, [&] { entry.complaint = fill(*entry.stubs); });
    return entry.complaint;
}

}  // namespace convscope
