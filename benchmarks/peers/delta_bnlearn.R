# Malec et al.'s network in bnlearn: the seconds to learn and fit it, its arcs, and the intervention.
library(bnlearn)
rows <- as.data.frame(lapply(read.csv(commandArgs(TRUE)[1]), factor))
others <- names(rows)[-(1:2)]
required <- rbind(c("v1", "v0"), cbind(others, "v0"), cbind(others, "v1"))
seconds <- system.time({
  learnt <- mmhc(rows, whitelist = required, blacklist = required[, 2:1])
  fitted <- bn.fit(learnt, rows, replace.unidentifiable = TRUE)
})[["elapsed"]]
cells <- expand.grid(lapply(rows, levels))
chance <- exp(logLik(fitted, cells, nodes = c("v0", others), by.sample = TRUE))
risk <- function(drug) sum(chance[cells$v0 == "1" & cells$v1 == drug])
cat(jsonlite::toJSON(list(seconds, arcs(learnt), risk("1") - risk("0")), auto_unbox = TRUE, digits = NA), "\n")
