-- For wrk: cycles through the lines of a file, each a path or, after "POST ", a body of events.
-- In a body, "#" becomes a number that no other request has. Arguments: file, pause in ms.
local lines, at, serial, pause = {}, 0, os.time() * 100000, 0

-- A URL that ends in /v1/events says where the bodies go, as for a hosted shop.
local events

function init(args)
  events = wrk.path:match(".*/v1/events$") or "/v1/events"
  for line in io.lines(args[1]) do
    local body = line:match("^POST (.*)")
    lines[#lines + 1] = body and { body } or wrk.format("GET", line)
  end
  pause = tonumber(args[2])
  if pause == 0 then delay = nil end
  at = os.time() * 7919 % #lines
end

function delay() return pause end

function request()
  at, serial = at % #lines + 1, serial + 1
  local line = lines[at]
  if type(line) == "string" then return line end
  return wrk.format("POST", events, nil, (line[1]:gsub("#", ("%.0f"):format(serial))))
end

function done(summary, latency)
  local errors = summary.errors
  io.write(("result %f %f %f %d\n"):format(
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000,
    latency:percentile(99) / 1000,
    errors.status + errors.connect + errors.write
  ))
end
