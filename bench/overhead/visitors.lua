-- For wrk: takes turns among args[1] visitors, who differ in address, browser version and page.
local requests = {}
local turn = 0

-- wrk.format orders the headers anew in each run, which would be a new disguise each time.
local function format(path)
  local lines = {}
  for name, value in pairs(wrk.headers) do
    lines[#lines + 1] = name .. ": " .. value
  end
  table.sort(lines)
  return "GET " .. path .. " HTTP/1.1\r\n" .. table.concat(lines, "\r\n") .. "\r\n\r\n"
end

function init(args)
  local agent = wrk.headers["User-Agent"]
  for index = 1, tonumber(args[1]) do
    wrk.headers["X-Forwarded-For"] =
      string.format("127.%d.%d.%d", math.random(250), math.random(0, 255), math.random(250))
    wrk.headers["User-Agent"] = agent:gsub("Chrome/%d+", "Chrome/" .. math.random(110, 140))
    requests[index] = format("/articles/" .. math.random(20000))
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end
