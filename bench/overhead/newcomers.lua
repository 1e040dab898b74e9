-- For wrk: every request has an address and a URL of its own, numbered from args[1].
local PIPELINED = 16
local number, template

function init(args)
  number = tonumber(args[1])
  wrk.headers["X-Forwarded-For"] = "%d.%d.%d.%d"
  template = wrk.format("GET", wrk.path .. "%d")
end

function request()
  local requests = {}
  for index = 1, PIPELINED do
    number = number + 1
    local function byte(place)
      return math.floor(number / 256 ^ place) % 256
    end
    requests[index] = template:format(number, 10 + byte(3), byte(2), byte(1), byte(0))
  end
  return table.concat(requests)
end
