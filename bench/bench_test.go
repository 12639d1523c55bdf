package main

import (
	"math"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestParsePeer(t *testing.T) {
	actual, err := parsePeer("Warning: result is odd\n\nresult survival 3.8.12 13.3 -7.5e+06 \n")
	if expected := (peerResult{"survival 3.8.12", 13.3, -7.5e6, 0}); err != nil || actual != expected {
		t.Errorf("got %v, %v, expected %v", actual, err, expected)
	}
	for _, out := range []string{"", "Error in library(mice)\n", "result mice 3.19 2.5\n", "result mice 3.19 2.5 NA\n"} {
		if actual, err := parsePeer(out); err == nil {
			t.Errorf("%q gave %v", out, actual)
		}
	}
}

func TestParseBenchmark(t *testing.T) {
	actual, err := parseBenchmark("goos: linux\nBenchmarkRead-2 \t 1\t 250000000 ns/op\t 615.16 MB/s\t 1000000 rows\t 9 B/op\nPASS\n")
	if expected := (measurement{seconds: 0.25, quality: 1e6}); err != nil || actual != expected {
		t.Errorf("got %v, %v, expected %v", actual, err, expected)
	}
	if actual, err := parseBenchmark("PASS\n"); err == nil {
		t.Errorf("no benchmark gave %v", actual)
	}
}

func TestFormatTable(t *testing.T) {
	actual := formatTable([]result{
		{benchmarkCase{name: "fast", targetSpeedup: 100, quality: "RMSE"}, measurement{2, 51.2, 0.91234}, &peerResult{"mice 3", 212.4, 0.9, 0}},
		{benchmarkCase{name: "slow", targetSpeedup: 1.0 / 3, quality: "nodes"}, measurement{5, 9, 70}, &peerResult{"scipy 1", 1.6, 70, 0}},
		{benchmarkCase{name: "heavy", targetSpeedup: 8, memoryMB: 200, quality: "nodes"}, measurement{0.1, 201, 7}, &peerResult{"scipy 1", 1.6, 7, 0}},
		{benchmarkCase{name: "alone", targetSpeedup: 6, quality: "loglik"}, measurement{0.01234, 9, -5123456.7891}, nil},
	})
	const expected = `| Row   | Ours     | Peer    | Peer's | Ratio  | Target     | Met | Peak memory | Quality (ours / peer's) |
| ---   | ---      | ---     | ---    | ---    | ---        | --- | ---         | ---                     |
| fast  | 2.00 s   | mice 3  | 212 s  | 106×   | 100×       | yes | 51 MB       | RMSE 0.912 / 0.9        |
| slow  | 5.00 s   | scipy 1 | 1.60 s | 0.320× | 0.333×     | no  | 9 MB        | nodes 70 / 70           |
| heavy | 0.100 s  | scipy 1 | 1.60 s | 16.0×  | 8×, 200 MB | no  | 201 MB      | nodes 7 / 7             |
| alone | 0.0123 s | -       | -      | -      | 6×         | -   | 9 MB        | loglik -5123456.789     |
`
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestScorers(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"step/metrics.json": {Data: []byte(`{"nodes": 7, "ties": "efron"}`)},
		"step/sweep.csv":    {Data: []byte("bins,overlap,nodes\n8,0.6,1\n10,0.5,2\n10,0.6,3\n")},
		"truth.csv":         {Data: []byte("a,b\n0,1\n2,2\n4,3\n")},
		"missing.csv":       {Data: []byte("a,b\n,1\n2,2\n4,3\n")},
		"imputed.csv":       {Data: []byte("chain,a,b\n1,2,1\n1,2,2\n1,4,3\n2,4,1\n2,2,2\n2,4,3\n")},
		"short.csv":         {Data: []byte("a,b\n0,1\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	tests := map[string]struct {
		score    scorer
		expected float64 // 0 for an error
	}{
		"metric":         {newMetricScorer("step", "nodes"), 7},
		"text metric":    {newMetricScorer("step", "ties"), 0},
		"missing metric": {newMetricScorer("step", "edges"), 0},
		"point":          {newSweepMetricScorer("step", "nodes", map[string]float64{"bins": 10, "overlap": 0.6}), 3},
		"missing axis":   {newSweepMetricScorer("step", "nodes", map[string]float64{"intervals": 7}), 0},
		"rows":           {newRowCountScorer("step/sweep.csv"), 3},
		"missing table":  {newRowCountScorer("other.csv"), 0},
		"1 and 2 SD off": {newImputationScorer("imputed.csv", "missing.csv", "truth.csv"), math.Sqrt(2.5)},
		"too few rows":   {newImputationScorer("short.csv", "missing.csv", "truth.csv"), 0},
	}
	for name, test := range tests {
		if actual, err := test.score(dir, dir); actual != test.expected || (err != nil) != (test.expected == 0) {
			t.Errorf("%s: got %v, %v, expected %v", name, actual, err, test.expected)
		}
	}
}

func TestSelectCases(t *testing.T) {
	if actual, err := selectCases([]string{"coxph", "tasks"}); err != nil || len(actual) != 2 || actual[0].name != "coxph" {
		t.Errorf("got %d rows, %v", len(actual), err)
	}
	if _, err := selectCases([]string{"cox"}); err == nil || !strings.Contains(err.Error(), "coxph") {
		t.Errorf("got %v, expected an error that lists the rows", err)
	}
}

func TestCaseFilesExist(t *testing.T) {
	assertContains := func(file, text string) {
		t.Helper()
		b, err := files.ReadFile(file)
		if err == nil && path.Ext(file) == ".py" { // both Python scripts delegate to this module
			var module []byte
			module, err = files.ReadFile("peers/tables.py")
			b = append(b, module...)
		}
		if err != nil || !strings.Contains(string(b), text) {
			t.Errorf("%s does not contain %s (%v)", file, text, err)
		}
	}
	trimExtension := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	for _, r := range allCases {
		if !r.parseOnly && r.paramOverride == "" {
			assertContains("studies/"+r.study+".yaml", "path: "+trimExtension(r.inputs[len(r.inputs)-1])+".csv")
		}
		if r.job.language != nil {
			assertContains("peers/"+r.job.language.script, strings.TrimSuffix(strings.TrimSuffix(r.job.name, "-polars"), "-duckdb"))
		}
		for _, input := range r.inputs {
			assertContains("peers/inputs.py", `"`+trimExtension(input)+`":`)
		}
	}
}
