#include "app/core/tasks/background_task.hpp"

#include <future>

#include <gtest/gtest.h>

namespace convscope::test {
namespace {

class BackgroundTasks : public testing::Test {
protected:
    using Task = app::BackgroundTask<int, int>;

    /// The result is ten times the key.
    void request(int key, bool keeps_result = false) {
        task.request(
            key,
            [this, key] {
                ++starts;
                return [key](const app::TaskControl&) -> Task::Step { return {10 * key}; };
            },
            keeps_result);
    }
    /// Until the worker has sent all that it is going to.
    void await_worker() {
        std::promise<void> done;
        scheduler.worker().queue([&done] { done.set_value(); });
        done.get_future().wait();
    }

    app::Scheduler scheduler;
    Task task{scheduler};
    int starts = 0;
};

TEST_F(BackgroundTasks, AResultThatIsAlreadyOnItsWayIsDroppedWithItsKey) {
    std::vector<int> seen;
    task.on_news = [&] { seen.push_back(task.result()); };
    request(1);
    await_worker();
    request(2);
    await_worker();
    scheduler.poll();
    EXPECT_EQ(seen, std::vector{20});
}

TEST_F(BackgroundTasks, TheSameKeyStartsNothingEvenAfterACancel) {
    request(1);
    task.cancel();
    request(1);
    await_worker();
    scheduler.poll();
    EXPECT_EQ(std::tuple(starts, task.result(), task.is_running()), std::tuple(1, 0, false));
}

TEST_F(BackgroundTasks, TheOldResultStaysOnlyIfAsked) {
    request(1);
    await_worker();
    scheduler.poll();
    request(2, true);
    EXPECT_EQ(task.result(), 10);
    request(3);
    EXPECT_EQ(task.result(), 0);
}

TEST_F(BackgroundTasks, AFailureEndsItWithItsCause) {
    task.request(1, [] {
        return [](const app::TaskControl&) -> Task::Step { throw InputError("no such layer"); };
    });
    await_worker();
    scheduler.poll();
    EXPECT_EQ(std::tuple(task.error(), task.is_running()), std::tuple("no such layer", false));
}

TEST_F(BackgroundTasks, ATimerEndsWithItsOwner) {
    int calls = 0;
    app::Timer kept(scheduler);
    kept.start({}, [&] { calls += 1; });
    app::Timer(scheduler).start({}, [&] { calls += 10; });
    scheduler.poll();
    EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace convscope::test
