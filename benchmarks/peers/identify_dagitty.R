# One of dagitty's minimal adjustment sets for an exported graph, and the seconds that it took.
library(dagitty)
invisible(adjustmentSets(dagitty("dag { a [exposure] b [outcome] a -> b }")))
text <- paste(readLines(commandArgs(TRUE)[1]), collapse = "\n")
seconds <- system.time(sets <- adjustmentSets(dagitty(text), max.results = 1))[["elapsed"]]
cat(jsonlite::toJSON(list(jsonlite::unbox(seconds), sets[[1]])), "\n")
