//go:build !unix

package main

import (
	"math"
	"os"
)

// getPeakRSS is not implemented here. The benchmark needs Linux or macOS; this file only
// lets the module build.
func getPeakRSS(*os.ProcessState) float64 { return math.NaN() }

func resetPeakRSS() error { return nil }
