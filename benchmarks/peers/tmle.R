# The seconds that R's tmle takes with plain logistic models, and its risk difference.
suppressMessages(library(tmle))
rows <- read.csv(commandArgs(TRUE)[1])
terms <- paste(names(rows)[-(1:2)], collapse = "+")
seconds <- system.time(found <- tmle(
  rows$y, rows$a, rows[-(1:2)], family = "binomial", cvQinit = FALSE,
  Qform = paste("Y ~ A +", terms), gform = paste("A ~", terms), evalATT = FALSE
))[["elapsed"]]
cat(sprintf("[%f, %f]\n", seconds, found$estimates$ATE$psi))
