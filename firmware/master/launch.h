// The master's side of running kernels, one at a time. firmware/common/rendezvous.h has the protocol.
#pragma once

#include "firmware/master/queues.h"

/// Sleeps until every worker has come out of reset.
void wait_for_workers(void);

/// The launch in progress, or NULL.
const struct Request* current_launch(void);
/// Needs current_launch() to be NULL.
void start_launch(const struct Request* request, const union Command* command);
/// Makes the launch in progress end with kEtLaunchAborted.
void abort_launch(void);
/// Acts on what the workers have reported.
void advance_launch(void);
