-- Which job is next. Only a few jobs have a message at a time; the rest wait in sorted sets, so
-- that priority, fairness and the cap per host cost the same at any length of queue.

-- Enough to keep slots fed, and few enough that a new batch is soon reached.
local WINDOW = 16
-- Urgent turns are negative, and ordered by time.
local URGENT = now - 1e11

local function review_host(host)
  local first = call('ZRANGE', P .. 'waiting:' .. host, 0, 0, 'WITHSCORES')
  if first[1] then
    call('ZADD', P .. 'hosts', first[2], host)
  else
    call('ZREM', P .. 'hosts', host)
  end
end

-- New jobs take turns from the present one on, so they alternate with the batches already there.
local function present_turn(host)
  local first = call('ZRANGEBYSCORE', P .. 'waiting:' .. host, 0, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)
  return math.min(tonumber(first[2]) or math.huge, tonumber(call('GET', P .. 'turn')) or 0)
end

local function message(id, job)
  local list = P .. 'queue' .. (job.urgent and '' or LOW_PRIORITY_SUFFIX)
  return list, (string.gsub(MESSAGE, '@(%u+)@', {JOB = id, TAG = id .. '.' .. job.offer}))
end

local function offer(id, job)
  job.offer = time[1] .. '.' .. time[2]
  save(id, job)
  call('ZADD', P .. 'offered', now, id)
  call('LPUSH', message(id, job))
end

local function withdraw(id, job)
  local list, text = message(id, job)
  call('LREM', list, 1, text)
  call('ZREM', P .. 'offered', id)
  job.offer = nil
end

local function leave_host(job)
  if call('HINCRBY', P .. 'busy', job.host, -1) <= 0 then call('HDEL', P .. 'busy', job.host) end
  review_host(job.host)
end

local function dispatch()
  while true do
    local first = call('ZRANGE', P .. 'hosts', 0, 0, 'WITHSCORES')
    if not first[1] then return end
    local host, turn = first[1], tonumber(first[2])
    if call('ZCARD', P .. 'offered') >= (turn < 0 and 2 * WINDOW or WINDOW) then return end
    local id = call('ZRANGE', P .. 'waiting:' .. host, 0, 0)[1]
    local job = load(id)
    local cap = job.preparation and math.huge or tonumber(field(split(id), 'perHost'))
    if (tonumber(call('HGET', P .. 'busy', host)) or 0) >= cap then
      -- The host comes back when one of its jobs ends.
      call('ZREM', P .. 'hosts', host)
    else
      call('ZREM', P .. 'waiting:' .. host, id)
      call('HINCRBY', P .. 'busy', host, 1)
      if turn >= 0 then call('SET', P .. 'turn', turn) end
      job.urgent = turn < 0 or nil
      offer(id, job)
      review_host(host)
    end
  end
end

-- Returns a function that gives a job its turn, and one to call after the last job.
local function line_up(urgent)
  local starts, place = {}, 0
  return function(id, job)
    starts[job.host] = starts[job.host] or present_turn(job.host)
    place = place + 1
    call('ZADD', P .. 'waiting:' .. job.host, urgent and URGENT or starts[job.host] + place, id)
  end, function()
    for host in pairs(starts) do review_host(host) end
  end
end

local function put_first(id, job)
  call('ZADD', P .. 'waiting:' .. job.host, URGENT, id)
  review_host(job.host)
end
