"""What both recipes learn with: datasets, folds, boosted trees and the fit of the confidence."""
