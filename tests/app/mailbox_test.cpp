#include "app/core/tasks/mailbox.hpp"

#include <thread>

#include <gtest/gtest.h>

namespace convscope::app {
namespace {

TEST(Mailbox, WatchingEndsWithAReplyFromAnotherThread) {
    Mailbox mailbox;
    int replies = 0;
    const std::jthread sender([&] { mailbox.send([&] { ++replies; }); });
    ASSERT_TRUE(mailbox.watch_until(Mailbox::Clock::time_point::max()));
    for (const Mailbox::Reply& reply : mailbox.take()) reply();
    EXPECT_EQ(replies, 1);
}

TEST(Mailbox, AReplyThatComesTooLateWakesTheWindow) {
    Mailbox mailbox;
    int wakes = 0;
    mailbox.on_arrival([&] { ++wakes; });
    EXPECT_FALSE(mailbox.watch_until(Mailbox::Clock::now()));
    mailbox.send([] {});
    EXPECT_EQ(wakes, 1);
    EXPECT_EQ(mailbox.take().size(), 1);
}

}  // namespace
}  // namespace convscope::app
