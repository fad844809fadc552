-- Browser sessions. Keys, each after the namespace and a colon; S is a session's id.
--
--   sessions            zset   queued and open sessions, by when their lease ends
--   sessions:held       zset   those of them that have a slot
--   sessions:names      hash   NAME -> S
--   session:S           hash   name, message, the sealed opening until it is claimed, and `closing`
--   session:S:commands  list   sealed commands for the slot; an empty one only wakes it
--   session:S:reply:T   list   the sealed reply to the command with token T
--   session:S:watched   string set while `farm learn` listens
--   session:S:heard     stream sealed commands and outputs for it, by command number

local function session_key(id, part)
  return P .. 'session:' .. id .. (part and ':' .. part or '')
end

local function session_lives(id)
  return (tonumber(call('ZSCORE', P .. 'sessions', id)) or 0) > now
end

local function drop_session(id)
  local name, message = unpack(call('HMGET', session_key(id), 'name', 'message'))
  if name and call('HGET', P .. 'sessions:names', name) == id then call('HDEL', P .. 'sessions:names', name) end
  if message then call('LREM', P .. 'queue', 1, message) end
  call('ZREM', P .. 'sessions', id)
  call('ZREM', P .. 'sessions:held', id)
  call('DEL', session_key(id), session_key(id, 'commands'))
end

local function lease_session(id)
  call('ZADD', P .. 'sessions', now + request.seconds, id)
  call('ZADD', P .. 'sessions:held', now + request.seconds, id)
end

local function drop_lapsed_sessions()
  for _, id in ipairs(call('ZRANGEBYSCORE', P .. 'sessions', '-inf', now)) do drop_session(id) end
end

function operations.session_open()
  drop_lapsed_sessions()
  if call('HEXISTS', P .. 'sessions:names', request.name) == 1 then return 'taken' end
  if call('ZCARD', P .. 'sessions') >= request.most then return 'full' end
  call('HSET', P .. 'sessions:names', request.name, request.id)
  call('HSET', session_key(request.id), 'name', request.name, 'message', request.message, 'opening', blob)
  call('ZADD', P .. 'sessions', now + request.seconds, request.id)
  -- Celery takes from the right: somebody is waiting at a terminal.
  call('RPUSH', P .. 'queue', request.message)
  return 'queued'
end

-- Returns each live session's name and id.
function operations.session_list()
  local found = {}
  for _, id in ipairs(call('ZRANGEBYSCORE', P .. 'sessions', '(' .. now, '+inf')) do
    table.insert(found, {call('HGET', session_key(id), 'name'), id})
  end
  return found
end

function operations.session_find()
  local id = call('HGET', P .. 'sessions:names', request.name)
  return id and session_lives(id) and id
end

function operations.session_unclaimed()
  return call('HEXISTS', session_key(request.id), 'opening')
end

-- Only the first claim gets the opening, so a session is never started twice.
function operations.session_claim()
  local opening = session_lives(request.id) and call('HGET', session_key(request.id), 'opening')
  if opening then
    call('HDEL', session_key(request.id), 'opening', 'message')
    lease_session(request.id)
  end
  return opening
end

function operations.session_renew()
  even_when_full()
  if not session_lives(request.id) then return 'lost' end
  lease_session(request.id)
  return call('HEXISTS', session_key(request.id), 'closing') == 1 and 'closing' or 'held'
end

function operations.session_send()
  if not session_lives(request.id) then return 'ended' end
  if call('LLEN', session_key(request.id, 'commands')) >= request.most then return 'full' end
  call('RPUSH', session_key(request.id, 'commands'), blob)
  return 'sent'
end

-- Returns 1 when no slot had it yet, so that it has ended here and now.
function operations.session_close()
  even_when_full()
  if not session_lives(request.id) then return 0 end
  if call('HEXISTS', session_key(request.id), 'opening') == 1 then
    drop_session(request.id)
    return 1
  end
  call('HSET', session_key(request.id), 'closing', 1)
  call('LPUSH', session_key(request.id, 'commands'), '')
  return 0
end

function operations.session_release()
  drop_session(request.id)
end
