#include "engine/runtime/device/device.hpp"

namespace convscope {

std::shared_ptr<void> Device::borrow_bytes(std::size_t bytes) const {
    const auto is_returned = [](const Loan& loan) { return loan.memory.use_count() == 1; };
    for (const Loan& loan : loans_) {
        if (loan.bytes == bytes && is_returned(loan)) return loan.memory;
    }
    // So that what is kept never passes the most that was in use at once.
    std::erase_if(loans_, is_returned);
    return loans_.emplace_back(allocate_bytes(bytes), bytes).memory;
}

}  // namespace convscope
