// The parts of the protocols that the pages use, for the type checker; no browser loads this file.
// common/include/muster/common/ declares them. Times are RFC 3339, and durations are seconds.

/** @typedef {"pending" | "running" | "succeeded" | "failed" | "killed" | "skipped"} State */
/** @typedef {"running" | "succeeded" | "failed" | "killed" | "lost" | "returned"} AttemptState */
/** @typedef {"active" | "draining" | "suspended" | "lost"} TrackerState */
/** @typedef {Record<State | "total", number>} TaskCounts */
/** @typedef {{version: string, user: string, role: "viewer" | "user" | "admin"}} ClusterStatus */
/** @typedef {{exit_code: number | null, signal: string | null, error: string}} Ending */

/**
 * @typedef {{
 *   cpus: number, memory: number, named: Record<string, number>, shares: Record<string, number>,
 * }} Resources
 *
 * @typedef {Ending & {
 *   attempt: number, tracker: string, state: AttemptState, started: string, elapsed: number,
 *   cpu_time: number, peak_memory: number, stdout_size: number, stderr_size: number,
 *   memory_claim: number, other_nodes: string[], stale: string,
 *   stderr_tail: string, progress: number | null, status: string, counters: Record<string, number>,
 * }} AttemptStatus
 *
 * @typedef {{
 *   task: number, item: string, state: State, attempts: AttemptStatus[],
 *   accepted_attempt: number | null, reused: boolean, stopping: boolean, command: string,
 * }} TaskStatus
 *
 * @typedef {{
 *   resources: Resources, require: Record<string, string>, priority: number, hold: boolean,
 *   max_running: number | null, time_limit: number | null, retries: number, all_cpus: boolean,
 *   max_memory: number, auto_memory: boolean, nodes: number, pin: boolean,
 *   on: string[], not_on: string[], begin: string | null,
 * }} JobOptions
 *
 * @typedef {{
 *   cwd: string, stdin_path: string, stdout_path: string, stderr_path: string, log_path: string,
 * }} JobPaths
 *
 * @typedef {{
 *   id: number, name: string, user: string, state: State, counters: Record<string, number>,
 *   tasks: TaskCounts, command: string, options: JobOptions, submitted: string,
 *   started: string | null, ended: string | null, cpu_time: number, revision: number,
 *   peak_memory: number, memory_claim: number, memory_reruns: number,
 *   reused: number, calls: boolean, stored_bytes: number,
 *   paths: JobPaths, dependencies: {kind: PipelineEdge["kind"], job: number}[], open: boolean,
 * }} JobStatus
 *
 * @typedef {{jobs: JobStatus[], next: number | null, now: string}} ListJobsReply
 *
 * @typedef {{
 *   name: string, name_base64?: string, state: TrackerState, cpus: number, running: number,
 *   memory: number, resources: Record<string, number>, labels: Record<string, string>,
 *   in_use: Resources, host: string, version: string, joined: string, problem: string,
 *   only_user: string, user_tasks: string, reserved: boolean, out_of_touch: boolean,
 *   last_heard: string | null, lost: string | null,
 *   units: {resource: string, name: string, in_use: number}[],
 * }} TrackerStatus
 *
 * @typedef {{job: number, job_name: string, user: string, task: TaskStatus}} TaskOfJob
 *
 * @typedef {{
 *   user: string, cpu_hours: number, gpu_hours: number, stored_bytes: number,
 *   limits: Record<"max_cpus" | "max_gpus" | "max_stored", number | null>,
 * }} UserUsage
 *
 * @typedef {{job: number, task: number, attempt: number, stream: "out" | "err"}} OutputSource
 */

/**
 * @typedef {{
 *   now: string, started: string, trackers: Record<TrackerState, number>, cpus: number,
 *   cpus_in_use: number, memory: number, memory_in_use: number, jobs_pending: number,
 *   jobs_running: number, tasks_running: number, tasks_pending: number, tasks_ready: number,
 *   attempts: Record<Exclude<AttemptState, "running">, number>,
 * }} ClusterMetrics
 *
 * @typedef {{
 *   time: string, cpus: number, cpus_in_use: number, memory: number, memory_in_use: number,
 *   tasks_pending: number, tasks_ready: number, succeeded_per_second: number,
 *   failed_per_second: number,
 * }} HistoryPoint
 *
 * @typedef {{now: string, step: number, points: HistoryPoint[]}} ClusterHistory
 *
 * @typedef {{calls: number, errors: number, queue_time: number, handler_time: number}} CallTotals
 * @typedef {CallTotals & {protocol: string, version: number, endpoint: string, method: string, latencies: number[]}} MethodMetrics
 *
 * @typedef {{
 *   open_connections: number, accepted_connections: number, queue_length: number,
 *   calls_in_flight: number, methods: MethodMetrics[],
 * }} ServerMetrics
 */

/**
 * @typedef {{first: number, last: number, tasks: TaskCounts}} TaskBucket
 * @typedef {{task: number, attempt: number, state: AttemptState, started: string, elapsed: number}} TimelineAttempt
 * @typedef {Ending & {tasks: number, example: number, message: string, cause: string}} FailureGroup
 *
 * @typedef {{
 *   tasks: number, shortest: number, median: number, percentile_95: number, longest: number,
 *   mean: number, logarithmic: boolean, bins: {from: number, to: number, tasks: number}[],
 * }} DurationHistogram
 *
 * @typedef {{
 *   tasks: TaskCounts, map: TaskBucket[], sampled_one_in: number, attempts_left_out: number,
 *   timeline: {tracker: string, attempts: TimelineAttempt[]}[], durations: DurationHistogram,
 *   failures_examined: number, failures: FailureGroup[],
 * }} JobOverview
 *
 * @typedef {{id: number, name: string, state: State, tasks: TaskCounts, held: boolean}} PipelineJob
 * @typedef {{parent: number, child: number, kind: "after" | "after_any" | "after_each" | "after_failure"}} PipelineEdge
 * @typedef {{jobs: PipelineJob[], edges: PipelineEdge[], complete: boolean}} Pipeline
 */

/**
 * The request and the reply of each method. ../loopback_guard.cpp must list each too.
 * @typedef {Record<string, never>} Empty
 * @typedef {{job: number, task: number | null}} Subject
 * @typedef {{
 *   "AdminOperationsProtocol/drain": [{tracker: string, tracker_base64?: string, drain: boolean}, Empty],
 *   "JobSubmissionProtocol/explain": [Subject, {state: State, reason: string}],
 *   "JobSubmissionProtocol/get_all_jobs": [
 *     {limit: number, from?: number | null, filter?: {contains: string, states: State[]}},
 *     ListJobsReply],
 *   "JobSubmissionProtocol/get_cluster_status": [Empty, ClusterStatus],
 *   "JobSubmissionProtocol/get_job_status": [{job: number}, JobStatus],
 *   "JobSubmissionProtocol/get_tasks": [
 *     {job: number, from: number, limit: number, state?: State | null, cause?: string, item?: string,
 *      with_commands?: boolean},
 *     {tasks: TaskStatus[], next: number | null}],
 *   "JobSubmissionProtocol/get_tracker_tasks": [
 *     {tracker: string, tracker_base64?: string, from: number, limit: number},
 *     {tracker: TrackerStatus, tasks: TaskOfJob[], next: number | null}],
 *   "JobSubmissionProtocol/get_trackers": [
 *     {from?: string, from_base64?: string},
 *     {trackers: TrackerStatus[], next: string | null, next_base64?: string}],
 *   "JobSubmissionProtocol/get_usage": [{since: number | null}, {since: string | null, users: UserUsage[]}],
 *   "JobSubmissionProtocol/kill_job": [Subject, Empty],
 *   "JobSubmissionProtocol/retry_job": [Subject, {tasks: number, resumed: boolean}],
 *   "JobSubmissionProtocol/update_job": [{job: number, hold: boolean}, Empty],
 *   "MonitoringProtocol/get_cluster_history": [{span: number}, ClusterHistory],
 *   "MonitoringProtocol/get_cluster_metrics": [Empty, ClusterMetrics],
 *   "MonitoringProtocol/get_job_overview": [{job: number, buckets: number}, JobOverview],
 *   "MonitoringProtocol/get_pipeline": [{job: number}, Pipeline],
 *   "MonitoringProtocol/get_rpc_metrics": [Empty, ServerMetrics],
 *   "TransferProtocol/get_output": [
 *     OutputSource & {offset: number, limit: number, from_files: boolean},
 *     {data: string, data_base64?: string, complete: boolean, path: string, unreadable: string}],
 * }} Methods
 */

export {};
