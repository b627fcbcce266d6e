// The standard streams may be closed, full, or pipes that nobody reads any more.
#pragma once

namespace convscope::app {

/// Otherwise the next file to be opened would take a closed stream's number, and its text.
void occupy_closed_streams();

/// Flushes stdout. A reader that has left, as `head` does, is no loss.
bool is_output_lost();

}  // namespace convscope::app
