-- A job's life: queued, running under a lease, and ended. Only the lease's holder moves it on.

local OPEN = {queued = true, running = true}

local function review_batch(batch)
  local open = call('HMGET', P .. 'batch:' .. batch, 'queued', 'running', 'preparing')
  local idle = (tonumber(open[1]) or 0) + (tonumber(open[2]) or 0) == 0 and not open[3]
  call(idle and 'SADD' or 'SREM', P .. 'ending', batch)
  return idle
end

-- The one place where a job changes state, so that the counts and `unfinished` always agree with it.
local function move(id, job, state)
  local batch = split(id)
  if not job.preparation then
    if job.state then count(batch, job.state, -1) end
    count(batch, state, 1)
  elseif OPEN[state] then
    call('HSET', P .. 'batch:' .. batch, 'preparing', 1)
  else
    call('HDEL', P .. 'batch:' .. batch, 'preparing')
  end
  if not OPEN[state] then
    call('ZREM', P .. 'unfinished', id)
  elseif not OPEN[job.state] then
    call('ZADD', P .. 'unfinished', now, id)
  end
  job.state = state
  save(id, job)
end

local function cancel_queued(id, job)
  if job.offer then
    withdraw(id, job)
    leave_host(job)
  else
    call('ZREM', P .. 'waiting:' .. job.host, id)
    call('SREM', P .. 'held:' .. split(id), id)
    review_host(job.host)
  end
  job.error = {code = 'cancelled', message = 'It was cancelled while it was queued.'}
  move(id, job, 'cancelled')
end

local function finish(id, job, state)
  move(id, job, state)
  if not job.preparation then return end
  local batch = split(id)
  if state == 'failed' then call('HSET', P .. 'batch:' .. batch, 'error', job.error.message) end
  local add, done = line_up(false)
  for _, held in ipairs(call('SMEMBERS', P .. 'held:' .. batch)) do
    if state == 'succeeded' then add(held, load(held)) else cancel_queued(held, load(held)) end
  end
  done()
  call('DEL', P .. 'held:' .. batch)
end

local function leased()
  even_when_full()
  local job = load(request.job)
  if job and job.state == 'running' and job.lease == request.lease then return job end
end

local function end_lease(id, job)
  call('ZREM', P .. 'leases', id)
  leave_host(job)
end

local function may_run_again(job)
  return not job.stop and not job.acted and (job.faults or 0) < request.maxAttempts
end

local function requeue(id, job)
  job.lease = nil
  move(id, job, 'queued')
  put_first(id, job)
end

-- The slot is gone, so there is no result. Returns whether that ends the job.
local function forfeit(id, job)
  end_lease(id, job)
  job.lease, job.faults = nil, (job.faults or 0) + 1
  if may_run_again(job) then
    requeue(id, job)
    return false
  end
  if job.stop then
    job.error = {code = 'cancelled', message = 'It was cancelled, and its worker was lost.'}
  elseif job.acted then
    job.error = {code = 'worker_lost', message = ACTED}
  else
    local text = 'Its worker was lost, or stopped for taking too long, at the last of %d attempts.'
    job.error = {code = 'worker_lost', message = string.format(text, job.faults)}
  end
  finish(id, job, job.stop and 'cancelled' or 'failed')
  review_batch(split(id))
  return true
end

function operations.claim()
  even_when_full()
  local id = request.job
  local job = load(id)
  if not (job and job.offer) then return false end
  withdraw(id, job)
  job.lease, job.attempts = request.lease, job.attempts + 1
  move(id, job, 'running')
  call('ZADD', P .. 'leases', now + request.leaseSeconds, id)
  dispatch()
  local waited = now - call('ZSCORE', P .. 'unfinished', id)
  local last_chance = job.faults and job.faults + 1 >= request.maxAttempts
  return {job.attempts, field(split(id), 'plan'), tostring(waited), last_chance and 1 or 0}
end

-- A lease that has run out is still good until the sweep has taken it.
function operations.renew()
  local job = leased()
  if not job then return 'lost' end
  call('ZADD', P .. 'leases', now + request.leaseSeconds, request.job)
  if job.stop then return 'cancelled' end
  if request.acting then
    job.acted = true
    save(request.job, job)
  end
  return 'held'
end

-- Gives the job back, unless it may not run again: then the holder keeps it and commits its failure.
function operations.release()
  local job = leased()
  if not job then return 'lost' end
  if request.trouble then call('SET', P .. 'trouble', request.trouble, 'PX', math.ceil(request.leaseSeconds * 2000)) end
  if request.fault then job.faults = (job.faults or 0) + 1 else job.attempts = job.attempts - 1 end
  if not may_run_again(job) then return 'held' end
  end_lease(request.job, job)
  requeue(request.job, job)
  dispatch()
  return 'released'
end

-- Returns whether the caller's commit stands, and whether the batch has nothing left to run.
local function commit(apply)
  local id, job = request.job, leased()
  local batch = split(id)
  if job then
    end_lease(id, job)
    apply(batch, job)
    finish(id, job, request.state)
    dispatch()
    return {1, review_batch(batch) and 1 or 0}
  end
  -- The reply to an earlier try may have been lost.
  job = load(id)
  return {job and job.lease == request.lease and 1 or 0, call('SISMEMBER', P .. 'ending', batch)}
end

function operations.commit()
  return commit(function(batch, job)
    local _, number = split(request.job)
    call('HSET', P .. 'results:' .. batch, number, blob)
    job.verdict = request.verdict
    if job.verdict then count(batch, job.verdict, 1) end
    for _, warning in ipairs(request.warnings) do call('SADD', P .. 'warnings:' .. batch, warning) end
  end)
end
