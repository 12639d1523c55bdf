// Package progression holds the stages of Huopaniemi et al. (2014): series bins irregular measurements
// into periods, align clusters such series without a common start, and codes converts diagnoses into
// the matrix with which enrich tests the clusters.
package progression
