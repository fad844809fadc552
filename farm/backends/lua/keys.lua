-- The files of this folder are joined into one script, so that every operation is atomic.
-- Keys, each after the namespace and a colon. B is a batch's id, and a job's id is B-N.
--
--   batch:B       hash   manifest, plan, perHost, total, a count for each state and verdict,
--                        preparing, stopped (the batch was cancelled), error, and `ended` and `outline` once it has
--   jobs:B        hash   N -> the job's record. Number 0 is the batch's preparation
--   rows:B        hash   N -> the job's name, URL and identity
--   results:B     hash   N -> the committed result
--   warnings:B    set    what attempts had to say about the whole batch
--   held:B        set    jobs that wait for the batch's preparation
--   ended:B       stream has an entry once the batch has ended; waiters block on it
--   lock:NAME     string who may write the batch or baseline NAME
--   open          zset   batches that have not ended, by creation time
--   ending        set    those of them that have nothing left to run
--   unfinished    zset   queued and running jobs, by the time they were queued (KEDA counts it)
--   waiting:HOST  zset   queued jobs that have no message yet, by turn
--   hosts         zset   hosts that have such jobs and may be under their cap, by their first turn
--   busy          hash   HOST -> its offered and running jobs
--   turn          string the turn of the latest offer
--   offered       zset   jobs that have a message, by when it was last seen
--   queue, queue#9 list  Celery's messages, urgent and ordinary
--   leases        zset   running jobs, by when their lease ends
--   workers       zset   "NAME SLOTS" of live workers, by when they count as gone
--   trouble       string why a slot has lately handed a job back untried
--   sweep         hash   when it last ran, and until when it leaves leases alone

local call = redis.call
local P, request, blob = ARGV[1] .. ':', cjson.decode(ARGV[3]), ARGV[4]
local time = call('TIME')
local now = time[1] + time[2] / 1e6
local operations = {}

local function split(id)
  return string.match(id, '^(.*)%-(%d+)$')
end

local function load(id)
  local batch, number = split(id)
  local record = batch and call('HGET', P .. 'jobs:' .. batch, number)
  return record and cjson.decode(record)
end

local function save(id, job)
  local batch, number = split(id)
  call('HSET', P .. 'jobs:' .. batch, number, cjson.encode(job))
end

local function field(batch, name)
  return call('HGET', P .. 'batch:' .. batch, name)
end

local function count(batch, name, by)
  call('HINCRBY', P .. 'batch:' .. batch, name, by)
end

-- A full Redis refuses a script's first write if that takes memory, and none after it. Operations
-- that move accepted work along start with this, so that a full Redis drains and does not jam.
local function even_when_full()
  call('DEL', P .. 'nothing')
end
