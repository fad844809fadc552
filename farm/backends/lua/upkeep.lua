-- The sweep, workers' presence and locks.

-- So that one sweep never holds Redis up for long. The next one takes the rest.
local SWEEP_LIMIT = 500

local function forfeit_all(ids, chosen)
  local lost, ended = {}, {}
  for _, id in ipairs(ids) do
    local job = load(id)
    if chosen(job) then table.insert(forfeit(id, job) and ended or lost, id) end
  end
  return lost, ended
end

-- A message that has left the list, and has not been claimed for a while, has vanished.
local function offer_again()
  local again, offers = {}, call('ZRANGE', P .. 'offered', 0, -1, 'WITHSCORES')
  for index = 1, #offers, 2 do
    local id = offers[index]
    local job = load(id)
    if call('LPOS', message(id, job)) then
      call('ZADD', P .. 'offered', now, id)
    elseif now - offers[index + 1] > request.leaseSeconds / 3 then
      offer(id, job)
      table.insert(again, id)
    end
  end
  return again
end

function operations.sweep()
  even_when_full()
  local last = call('HMGET', P .. 'sweep', 'at', 'calmUntil')
  local gap, calm = now - (last[1] or 0), tonumber(last[2]) or 0
  if gap >= 0 and gap < request.interval / 2 then return {{}, {}, {}} end
  -- After a gap Redis itself may have been away, so slots get a moment to renew.
  if gap > request.leaseSeconds / 2 + request.interval then calm = now + 3 * request.interval end
  call('HSET', P .. 'sweep', 'at', now, 'calmUntil', calm)
  call('ZREMRANGEBYSCORE', P .. 'workers', '-inf', now)
  local expired = now < calm and {} or call('ZRANGEBYSCORE', P .. 'leases', '-inf', now, 'LIMIT', 0, SWEEP_LIMIT)
  local lost, ended = forfeit_all(expired, function() return true end)
  local again = offer_again()
  drop_lapsed_sessions()
  dispatch()
  return {lost, ended, again}
end

-- A slot is known to be dead, so its job need not wait for the lease to run out.
function operations.bury()
  even_when_full()
  local lost, ended = forfeit_all(call('ZRANGE', P .. 'leases', 0, -1), function(job)
    return string.sub(job.lease, 1, #request.slot + 1) == request.slot .. '.'
  end)
  dispatch()
  return {lost, ended, {}}
end

-- Returns how many messages wait for a slot.
function operations.present()
  even_when_full()
  call('ZADD', P .. 'workers', now + request.seconds, request.worker)
  return call('LLEN', P .. 'queue') + call('LLEN', P .. 'queue' .. LOW_PRIORITY_SUFFIX)
end

function operations.load()
  local workers, slots = call('ZRANGEBYSCORE', P .. 'workers', '(' .. now, '+inf'), 0
  for _, worker in ipairs(workers) do slots = slots + string.match(worker, '%d+$') end
  local oldest, running = call('ZRANGE', P .. 'unfinished', 0, 0, 'WITHSCORES')[2], call('ZCARD', P .. 'leases')
  return cjson.encode({
    queued = call('ZCARD', P .. 'unfinished') - running, running = running,
    oldestSeconds = now - (oldest or now), workers = #workers, slots = slots,
    trouble = call('GET', P .. 'trouble') or nil,
    sessions = call('ZCOUNT', P .. 'sessions:held', '(' .. now, '+inf'),
  })
end

function operations.lock()
  even_when_full()
  return call('SET', P .. 'lock:' .. request.name, request.owner, 'NX', 'PX', request.milliseconds) and 1 or 0
end

function operations.unlock()
  if call('GET', P .. 'lock:' .. request.name) == request.owner then call('DEL', P .. 'lock:' .. request.name) end
end
