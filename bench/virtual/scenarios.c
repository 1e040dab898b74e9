#include "virtual/scenario.h"

#define SCRIPTED_BROWSER .software = SOFTWARE_CHROME, .asks = 1

const virtual_scenario virtual_scenarios[] = {
    {"calm", .absent = true},
    {"flash-crowd", .crowd = true},
    {"scanners", 0.05, SOFTWARE_LIBRARY, NAME_OWN, ERRAND_PROBES, .asks = 40},
    {"scanners-as-chrome", 0.05, SOFTWARE_CHROME, NAME_OWN, ERRAND_PROBES, .asks = 40},
    {"probing-swarm", 0.05, SOFTWARE_LIBRARY, NAME_OWN, ERRAND_PROBES, .asks = 3},
    {"crawler", 0.02, SOFTWARE_LIBRARY, NAME_OWN, ERRAND_PAGES, .asks = 0},
    {"api-crawler", 0.02, SOFTWARE_LIBRARY, NAME_OWN, ERRAND_API, .asks = 0},
    {"headless-crawler", 0.02, SOFTWARE_CHROME, .abilities = ABLE_BROWSER & ~ABLE_RETRY},
    {"browser-names", 0.01, SOFTWARE_LIBRARY, NAME_OF_A_BROWSER, .asks = 1},
    {"chrome-copy", 0.02, SCRIPTED_BROWSER, .abilities = ABLE_ASSETS},
    {"chrome-copy-with-beacon", 0.02, SCRIPTED_BROWSER, .abilities = ABLE_ASSETS | ABLE_BEACON},
    {"shuffled-headers", 0.02, SCRIPTED_BROWSER, .shuffles = true},
    {"made-up-names", 0.05, SOFTWARE_LIBRARY, NAME_MADE_UP, .asks = 1},
    {"curl-names", 0.05, SOFTWARE_CURL, .asks = 1},
    {"git-names", 0.05, SOFTWARE_GIT, .asks = 1},
    {"api-swarm", 0.05, SOFTWARE_CURL, NAME_OWN, ERRAND_API, .asks = 1},
    {"feed-flood", 0, SOFTWARE_FEED_READER, NAME_OWN, ERRAND_FEED, .asks = 1},
    {"waiting-swarm", 0, SCRIPTED_BROWSER, .abilities = ABLE_WAIT},
    {"solving-swarm", 0, SCRIPTED_BROWSER, .abilities = ABLE_SOLVE},
    {"guesser", 0.02, SOFTWARE_LIBRARY, NAME_OF_A_BROWSER, ERRAND_GUESSES, .asks = 0},
    {"guessing-swarm", 0.02, SOFTWARE_LIBRARY, NAME_OF_A_BROWSER, ERRAND_GUESSES, .asks = 1},
    {"spam-as-chrome", 0.02, SCRIPTED_BROWSER, .errand = ERRAND_GUESSES, .abilities = ABLE_RESEND},
    {"changing-disguise", 0.05, .asks = 1, .disguises = true},
    {"good-then-bad", 0.02, SCRIPTED_BROWSER, .abilities = ABLE_ASSETS, .feigners = 1000},
    {"good-tools-then-bad", 0.05, SOFTWARE_CURL, .asks = 1, .feigners = 200},
};

const size_t virtual_scenario_count = REEVE_COUNT(virtual_scenarios);
