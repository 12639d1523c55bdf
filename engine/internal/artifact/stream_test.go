package artifact

import (
	"errors"
	"math"
	"os"
	"testing"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages/data"
)

func openSession(t *testing.T, directory string) (*Session, *cache.Store) {
	t.Helper()
	backend, err := cache.Open(directory)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backend.Close() })
	session := (&Store{Backend: backend}).NewSession(parallel.Workers{})
	session.LoadsLazily = true
	return session, backend
}

func TestStreamedColumnHasTheDigestOfItsEncoding(t *testing.T) {
	values := make([]float64, maxEagerBytes/8+3)
	for i := range values {
		values[i] = float64(i) / 4
	}
	values[7] = -math.NaN()
	column, directory := data.Numbers("x", values), t.TempDir()
	writer, backend := openSession(t, directory)
	a, err := writer.Save(data.NewTable(column))
	if err != nil || a.Columns[0].Digest != cache.Sum(data.EncodeColumn(column)) {
		t.Fatalf("saved %v, %v", a, err)
	}

	reader, _ := openSession(t, directory)
	table, err := reader.LoadTable(a, []string{"x"})
	if err != nil || table.LazyBytes() == 0 {
		t.Fatalf("expected a lazy table; error %v", err)
	}
	rows := []int32{0, 7, 40_000, int32(len(values) - 1)}
	if taken, err := reader.Save(table.Take(rows)); err != nil || taken.Columns[0].Digest != cache.Sum(data.EncodeColumn(column.Take(rows))) {
		t.Errorf("saved %v, %v", taken, err)
	}

	if err := os.Truncate(backend.FilePath(a.Columns[0].Digest), a.Columns[0].Size-1); err != nil {
		t.Fatal(err)
	}
	reader, _ = openSession(t, directory)
	if _, err := reader.LoadTable(a, []string{"x"}); !errors.As(err, new(*MissingBlobError)) {
		t.Errorf("a corrupt blob gave %v", err)
	}
}
