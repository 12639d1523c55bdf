package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// parseOnce times the read stage alone, by its Go benchmark: the peer neither hashes nor stores what it parses.
func (b *bench) parseOnce(ctx context.Context, r benchmarkCase) (measurement, error) {
	binary := filepath.Join(b.tempDir, "source.test")
	if _, err := runCommand(exec.CommandContext(ctx, "go", "test", "-c", "-o", binary, "github.com/phenoloom/phenoloom/stages/internal/source")); err != nil {
		return measurement{}, err
	}
	cmd := exec.CommandContext(ctx, binary, "-test.run=^$", "-test.bench=^BenchmarkRead$", "-test.benchtime=1x")
	cmd.Env = append(os.Environ(), "PHENOLOOM_BENCH_CSV="+filepath.Join(b.inputDir, r.inputs[0]+".csv"))
	out, err := runCommand(cmd)
	if err != nil {
		return measurement{}, err
	}
	m, err := parseBenchmark(out)
	m.memoryMB = getPeakRSS(cmd.ProcessState) / 1e6
	return m, err
}

// parseBenchmark extracts the time and the row count from the output of BenchmarkRead.
func parseBenchmark(out string) (m measurement, _ error) {
	for line := range strings.Lines(out) {
		var name string
		var runs, speed float64
		if _, err := fmt.Sscanf(line, "%s %g %g ns/op %g MB/s %g rows", &name, &runs, &m.seconds, &speed, &m.quality); err == nil {
			m.seconds /= 1e9
			return m, nil
		}
	}
	return measurement{}, fmt.Errorf("the benchmark printed no result:\n%s", out)
}
