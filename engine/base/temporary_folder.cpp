#include "engine/base/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>

#include "engine/base/errors.hpp"

namespace convscope {

TemporaryFolder::TemporaryFolder() try {
    std::string name = std::filesystem::temp_directory_path() / "convscope-XXXXXX";
    if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category());
    path_ = name;
} catch (const std::system_error& error) {
    throw MachineError("no temporary folder can be made: " + error.code().message());
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace convscope
