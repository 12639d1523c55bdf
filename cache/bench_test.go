package cache

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"
)

const taskCount = 1000

func runColdTasks(b *testing.B, dir string, first, n int) {
	s := openStore(b, dir)
	for i := first; i < first+n; i++ {
		if _, err := s.Record(makeKey(i)); !errors.Is(err, ErrMiss) {
			b.Fatal(err)
		}
		_, err1 := s.Put(makeContent(i, 100))
		_, err2 := s.Put(makeContent(i, 200))
		requireNoError(b, errors.Join(err1, err2, s.SetRecord(makeKey(i), makeContent(i, 300))))
	}
	requireNoError(b, s.Close())
}

func BenchmarkColdRun(b *testing.B) {
	for b.Loop() {
		runColdTasks(b, b.TempDir(), 0, taskCount)
	}
}

func BenchmarkOneAdditionalTask(b *testing.B) {
	dir := b.TempDir()
	runColdTasks(b, dir, 0, taskCount)
	for i := taskCount; b.Loop(); i++ {
		runColdTasks(b, dir, i, 1)
	}
}

func BenchmarkAllCached(b *testing.B) {
	for name, storedCount := range map[string]int{"small cache": taskCount, "large cache": 100 * taskCount} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			runColdTasks(b, dir, 0, storedCount)
			keys, outputs := make([]Key, taskCount), make([][2]Digest, taskCount)
			for i := range taskCount {
				keys[i], outputs[i] = makeKey(i), [2]Digest{Sum(makeContent(i, 100)), Sum(makeContent(i, 200))}
			}
			for b.Loop() {
				s := openStore(b, dir)
				for i, k := range keys {
					_, err := s.Record(k)
					first, _ := s.Has(outputs[i][0])
					second, _ := s.Has(outputs[i][1])
					if err != nil || !first || !second {
						b.Fatalf("task %d is missing: %v", i, err)
					}
				}
				requireNoError(b, s.Close())
			}
		})
	}
}

func BenchmarkPutTable(b *testing.B) {
	columns := make([][]byte, 22)
	for i := range columns {
		columns[i] = makeContent(i, 8e6)
	}
	b.SetBytes(22 * 8e6)
	for b.Loop() {
		dir := b.TempDir()
		s := openStore(b, dir)
		var group errgroup.Group
		group.SetLimit(2)
		for _, column := range columns {
			group.Go(func() error {
				_, err := s.Put(column)
				return err
			})
		}
		requireNoError(b, errors.Join(group.Wait(), s.Close()))
		b.StopTimer()
		requireNoError(b, os.RemoveAll(dir))
		b.StartTimer()
	}
}
