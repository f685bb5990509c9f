# Prints rpart's trees and predictions for a table as JSON. Arguments: CSV file, its description.
library(rpart)
library(jsonlite)

paths <- commandArgs(trailingOnly = TRUE)
about <- fromJSON(paths[2], simplifyDataFrame = FALSE)
table <- read.csv(paths[1], check.names = FALSE, na.strings = "", colClasses = "character")
for (column in about$columns) {
  cells <- table[[column$name]]
  table[[column$name]] <- if (column$kind == "numeric") as.numeric(cells) else
    factor(cells, column$levels, ordered = column$kind == "ordinal")
}
real_names <- setNames(names(table), paste0("v", seq_along(table)))
names(table) <- names(real_names)
target <- names(real_names)[real_names == about$target]
is_classes <- about$task == "classification"

describe_split <- function(fit, row) {
  split <- fit$splits[row, ]
  found <- list(feature = real_names[[rownames(fit$splits)[row]]])
  if (abs(split[["ncat"]]) == 1) {
    c(found, threshold = split[["index"]], left = if (split[["ncat"]] < 0) "<" else ">=")
  } else {
    sides <- fit$csplit[split[["index"]], seq_len(split[["ncat"]])]
    c(found, route = paste(c("L", "-", "R")[sides], collapse = ""))
  }
}

describe_nodes <- function(fit) {
  frame <- fit$frame
  is_branch <- frame$var != "<leaf>"
  first <- cumsum(c(1, is_branch + frame$ncompete + frame$nsurrogate))
  lapply(seq_len(nrow(frame)), function(i) {
    node <- list(id = as.numeric(rownames(frame)[i]), wt = frame$wt[i], dev = frame$dev[i])
    if (is_branch[i]) {
      node$primary <- c(describe_split(fit, first[i]), improve = fit$splits[first[i], "improve"])
      node$surrogates <- lapply(first[i] + frame$ncompete[i] + seq_len(frame$nsurrogate[i]),
        function(row) c(describe_split(fit, row), agree = fit$splits[row, "improve"],
                        adj = fit$splits[row, "adj"]))
    }
    node
  })
}

record <- function(minsplit = 20, cp = 0.01, weights = NULL, ...) {
  control <- rpart.control(minsplit = minsplit, cp = cp, xval = 0)
  parms <- list(...)
  fit <- do.call(rpart, c(
    list(reformulate(".", target), table, weights = weights, control = control),
    if (length(parms)) list(parms = parms)))
  predicted <- unname(predict(fit, table, type = "vector")) - is_classes
  numbered <- fit
  numbered$frame$yval <- as.numeric(rownames(fit$frame))
  case <- c(list(control = control, frame = describe_nodes(fit), predicted = predicted,
                 predicted_node = unname(predict(numbered, table, type = "vector"))), parms)
  case$weights <- weights
  case$importance <- as.list(fit$variable.importance)
  names(case$importance) <- real_names[names(case$importance)]
  if (is_classes) case$proba <- unname(predict(fit, table))
  case
}

cases <- list(default = record(), large = record(minsplit = 5, cp = 0),
              weights = record(weights = 1 + seq_len(nrow(table)) %% 3))
if (is_classes) cases$information <- record(split = "information")
if (nlevels(table[[target]]) == 2) {
  cases$loss <- record(loss = rbind(c(0, 1), c(5, 0)))
  cases$priors <- record(prior = c(0.6, 0.4))
}
cat(toJSON(cases, auto_unbox = TRUE, digits = 12))
