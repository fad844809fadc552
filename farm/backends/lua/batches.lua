-- A batch's life: created, prepared, perhaps cancelled or retried, and ended.

local function queue_preparation(batch)
  local id, job = batch .. '-0', {host = '', attempts = 0, preparation = true}
  move(id, job, 'queued')
  put_first(id, job)
end

-- An entry with a `state` has ended already: the batch is being restored from the store.
local function add_jobs(batch, entries)
  local add, done = line_up(#entries == 1)
  local cancelled = field(batch, 'stopped')
  for number, entry in ipairs(entries) do
    local id, job = batch .. '-' .. number, {host = entry.host, attempts = entry.attempts or 0}
    call('HSET', P .. 'rows:' .. batch, number, entry.row)
    if entry.state then
      job.verdict = entry.verdict
      if job.verdict then count(batch, job.verdict, 1) end
      call('HSET', P .. 'results:' .. batch, number, entry.result)
      move(id, job, entry.state)
    elseif cancelled then
      cancel_queued(id, job)
    else
      move(id, job, 'queued')
      add(id, job)
    end
  end
  done()
  call('HSET', P .. 'batch:' .. batch, 'total', #entries, 'plan', request.plan, 'perHost', request.perHost)
end

function operations.create()
  local batch, key = request.batch, P .. 'batch:' .. request.batch
  if call('ZSCORE', P .. 'open', batch) then return end
  -- The first write takes memory, so a full Redis refuses the whole batch.
  call('ZADD', P .. 'open', request.created, batch)
  call('DEL', key, P .. 'ended:' .. batch)
  call('HSET', key, 'manifest', blob)
  if request.cancelled then call('HSET', key, 'stopped', 1) end
  for _, warning in ipairs(request.warnings) do call('SADD', P .. 'warnings:' .. batch, warning) end
  if request.plan then
    add_jobs(batch, request.entries)
  elseif not request.cancelled then
    queue_preparation(batch)
  end
  review_batch(batch)
  dispatch()
end

function operations.prepared()
  return commit(function(batch, job)
    job.error = request.error and {message = request.error}
    if request.plan then
      call('HSET', P .. 'batch:' .. batch, 'manifest', blob)
      add_jobs(batch, request.entries)
    end
  end)
end

local function numbers(batch)
  if request.number then return request.number, request.number end
  return 0, tonumber(field(batch, 'total')) or 0
end

function operations.cancel()
  even_when_full()
  local batch, changed = request.batch, 0
  if not call('ZSCORE', P .. 'open', batch) then return 0 end
  local first, last = numbers(batch)
  for number = last, first, -1 do
    local id = batch .. '-' .. number
    local job = load(id)
    if job and job.state == 'queued' then
      cancel_queued(id, job)
      changed = changed + 1
    elseif job and job.state == 'running' and (request.running or job.preparation) then
      job.stop = true
      save(id, job)
      changed = changed + 1
    end
  end
  if changed > 0 and not request.number then call('HSET', P .. 'batch:' .. batch, 'stopped', 1) end
  review_batch(batch)
  dispatch()
  return changed
end

function operations.retry()
  local batch = request.batch
  call('HDEL', P .. 'batch:' .. batch, 'stopped', 'error')
  if request.prepare and not field(batch, 'preparing') then queue_preparation(batch) end
  local add, done = line_up(#request.numbers == 1)
  for _, number in ipairs(request.numbers) do
    local id = batch .. '-' .. number
    local old = load(id)
    if not OPEN[old.state] then
      local job = {host = old.host, attempts = old.attempts, state = old.state}
      if old.verdict then count(batch, old.verdict, -1) end
      call('HDEL', P .. 'results:' .. batch, number)
      move(id, job, 'queued')
      if request.prepare then call('SADD', P .. 'held:' .. batch, id) else add(id, job) end
    end
  end
  done()
  review_batch(batch)
  dispatch()
end

-- The store has the results by now, so only the counts stay, until they expire.
function operations.ended()
  local batch = request.batch
  if call('SREM', P .. 'ending', batch) == 0 then return 0 end
  call('ZREM', P .. 'open', batch)
  call('UNLINK', P .. 'jobs:' .. batch, P .. 'rows:' .. batch, P .. 'results:' .. batch, P .. 'warnings:' .. batch)
  call('HDEL', P .. 'batch:' .. batch, 'manifest')
  call('HSET', P .. 'batch:' .. batch, 'ended', blob, 'outline', request.outline)
  call('XADD', P .. 'ended:' .. batch, '*', 'ended', 1)
  call('EXPIRE', P .. 'batch:' .. batch, request.seconds)
  call('EXPIRE', P .. 'ended:' .. batch, request.seconds)
  return 1
end

-- The documents of some jobs, joined by commas: one string is far cheaper to read than thousands.
function operations.documents()
  local batch, documents = request.batch, {}
  for number = request.first, request.last do
    local document = call('HGET', P .. 'results:' .. batch, number)
    if not document then
      local job = load(batch .. '-' .. number)
      if not job then return false end
      local state = cjson.encode({id = batch .. '-' .. number, state = job.state, attempts = job.attempts, error = job.error})
      document = string.sub(state, 1, -2) .. ',' .. string.sub(call('HGET', P .. 'rows:' .. batch, number), 2)
    end
    documents[#documents + 1] = document
  end
  return table.concat(documents, ',')
end
