package cache

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestDirectoryStoreWaitsForCompleteArtifact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := OpenDirectoryStore(t.Context(), t.TempDir(), time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		content := []byte("a column")
		go func() {
			for _, part := range [][]byte{content[:3], content} {
				time.Sleep(20 * time.Second)
				if err := os.WriteFile(s.path(blobDir, Sum(content)), part, 0o600); err != nil {
					t.Error(err)
				}
			}
		}()
		if actual, err := s.Get(Sum(content)); err != nil || string(actual) != string(content) {
			t.Errorf("actual %q, %v", actual, err)
		}
	})
}

func TestDirectoryStoreReturnsNoCorruptData(t *testing.T) {
	s, err := OpenDirectoryStore(t.Context(), t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	content, key := []byte("a column"), Key{1}
	digest, err := s.Put(content)
	if err := errors.Join(err, s.SetRecord(key, content)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{s.path(blobDir, digest), s.path(recordDir, key)} {
		b, err := os.ReadFile(path)
		b[0] ^= 1
		if err := errors.Join(err, os.WriteFile(path, b, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.Record(key); !errors.Is(err, ErrMiss) {
		t.Errorf("the corrupt record returns %v", err)
	}
	if _, err := s.Get(digest); !errors.Is(err, ErrMiss) {
		t.Errorf("the corrupt artifact returns %v", err)
	}
	_, err = s.Put(content)
	if actual, getErr := s.Get(digest); errors.Join(err, getErr) != nil || string(actual) != string(content) {
		t.Errorf("after another Put, actual %q, %v", actual, errors.Join(err, getErr))
	}
}
