# Makes trial.RData, trial.dta and trial.txt in the working folder.
library(haven)
trial <- data.frame(Arm = factor(rep(c("new drug", "Größe"), c(3, 2))), Score = c(5, 7, NA, 1.5, 2.5), Note = 'a "b" c')
write.table(trial, "trial.txt")
trial$Score <- labelled(c(5, 7, tagged_na("a"), 1.5, 2.5), c(Refused = tagged_na("a")))
write_dta(trial, "trial.dta")
trial$Score <- labelled_spss(c(5, 7, 99, 1.5, 2.5), c(Refused = 99), na_values = 99)
trial <- tibble::as_tibble(trial)
edges <- matrix(c(0, 0, 1, 0), 2, dimnames = list(c("a", "b"), c("a", "b")))
twice <- function(x) 2 * x
save(twice, trial, edges, file = "trial.RData")
