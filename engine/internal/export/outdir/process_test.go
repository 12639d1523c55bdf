package outdir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const directoryVariable = "OUTDIR_TEST_DIRECTORY"

// TestMain runs the test binary as a second process, which rewrites a directory until it is killed.
func TestMain(m *testing.M) {
	dir := os.Getenv(directoryVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	fmt.Println("started")
	for n := 0; ; n++ {
		if err := makeGeneration(n).sync(dir); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
}

const fileSize = 5000

// makeGeneration returns results that replace some of generation n-1 and make the others stale.
func makeGeneration(n int) tree {
	tr := tree{}
	for i := range 6 {
		tr[fmt.Sprintf("step%d/table", (n+i)%9)] = strings.Repeat(fmt.Sprint(n%10), fileSize)
	}
	return tr
}

// startRun returns a function that ends the run as kill -9 does.
func startRun(t *testing.T, dir string) (kill func()) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), directoryVariable+"="+dir)
	out, err := cmd.StdoutPipe()
	requireNoError(t, errors.Join(err, cmd.Start()))
	_, err = io.ReadFull(out, make([]byte, len("started\n")))
	requireNoError(t, err)
	return func() {
		requireNoError(t, cmd.Process.Kill())
		errorOutput, _ := io.ReadAll(out)
		if err := cmd.Wait(); len(errorOutput) > 0 {
			t.Fatalf("%v: %s", err, errorOutput)
		}
	}
}

func TestSyncRecoversFromKilledRun(t *testing.T) {
	last, newDir := tree{"step0/table": "last"}, t.TempDir()
	requireNoError(t, last.sync(newDir))
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		dir := t.TempDir()
		kill := startRun(t, dir)
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		kill()
		for name, content := range readVisibleFiles(t, dir) {
			if !strings.HasSuffix(name, "/") && len(content) != fileSize {
				t.Fatalf("%s is partially written", name)
			}
		}
		requireNoError(t, last.sync(dir))
		assertTreeEqual(t, readTree(t, newDir), readTree(t, dir))
	}
}

func TestConcurrentRunsAreSerialized(t *testing.T) {
	dir, errs := t.TempDir(), make(chan error)
	const runCount = 8
	for n := range runCount {
		go func() { errs <- makeGeneration(n).sync(dir) }()
	}
	for range runCount {
		requireNoError(t, <-errs)
	}
	actual := readVisibleFiles(t, dir)
	for _, content := range actual {
		assertTreeEqual(t, makeGeneration(int(content[0]-'0')), actual)
	}
	if len(actual) == 0 {
		t.Error("no results")
	}
}

func TestLockWaitEndsWithContext(t *testing.T) {
	dir := t.TempDir()
	holder, err := openDirectory(t.Context(), dir)
	requireNoError(t, err)
	defer holder.close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := Sync(ctx, dir, "study.yaml", nil, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("actual %v", err)
	}
}
