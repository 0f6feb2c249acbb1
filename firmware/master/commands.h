#pragma once

enum Progress { kServedCommand, kNothingToServe, kCompletionQueueFull };

/// Starts at most one command from each queue.
enum Progress serve_queues(void);
