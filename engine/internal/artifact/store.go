package artifact

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A MissingBlobError reports that a blob which an entry references is absent or corrupt.
// The backend has deleted it, so the next lookup of that entry is a cache miss.
type MissingBlobError struct{ Digest cache.Digest }

func (e *MissingBlobError) Error() string {
	return fmt.Sprintf("cache entry %.12s is missing or corrupt; run the study again", e.Digest)
}

// A Store saves and loads artifacts and entries. It is safe for concurrent use.
type Store struct {
	Backend cache.Backend

	decodedColumns sync.Map // cache.Digest → weak.Pointer[data.Column]
	lazyColumns    sync.Map // the same for lazy columns, which share their levels
	// knownDigests is a direct-mapped cache, indexed by first byte, of digests that Backend contains.
	// The tasks of a sweep check the same few digests repeatedly.
	knownDigests [256]atomic.Pointer[cache.Digest]
	inFlight     sync.Map // cache.Key → chan struct{}, closed when the computation ends
}

// GetBlob returns the content of b, or a [MissingBlobError].
func (s *Store) GetBlob(b Blob) ([]byte, error) {
	content, err := s.Backend.Get(b.Digest)
	if errors.Is(err, cache.ErrMiss) {
		return nil, &MissingBlobError{b.Digest}
	}
	return content, err
}

// PutBlob stores content.
func (s *Store) PutBlob(name string, content []byte) (Blob, error) {
	digest, err := s.Backend.Put(content)
	return Blob{Name: name, Digest: digest, Size: int64(len(content))}, err
}

// CopyFrom copies the blobs of artifacts that s lacks from another store.
func (s *Store) CopyFrom(other *Store, artifacts []*Artifact) error {
	for _, a := range artifacts {
		for b := range a.Blobs {
			exists, err := s.Backend.Has(b.Digest)
			if exists {
				continue
			}
			var content []byte
			if err == nil {
				content, err = other.GetBlob(b)
			}
			if err == nil {
				_, err = s.Backend.Put(content)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// loadEntry returns nil if the entry, or any blob that it references, is missing.
func (s *Store) loadEntry(key cache.Key) (*Entry, error) {
	content, err := s.Backend.Record(key)
	if errors.Is(err, cache.ErrMiss) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entry := new(Entry)
	if data.Decode(content, entry) != nil {
		return nil, nil // an entry in another build's encoding is a cache miss
	}
	for _, a := range entry.Outputs {
		for b := range a.Blobs {
			slot := &s.knownDigests[b.Digest[0]]
			if known := slot.Load(); known != nil && *known == b.Digest {
				continue
			}
			if exists, err := s.Backend.Has(b.Digest); !exists {
				return nil, err
			}
			slot.Store(new(b.Digest))
		}
	}
	return entry, nil
}

// A WaitFunc calls wait, which blocks. It may release the caller's resources meanwhile.
type WaitFunc func(wait func())

// Block is the WaitFunc that releases nothing.
func Block(wait func()) { wait() }

// LoadOrCompute returns the entry under key, and computes and stores it on a cache miss.
// Concurrent calls with the same key are serialized through wait, so only the first computes.
func (s *Store) LoadOrCompute(key cache.Key, wait WaitFunc, compute func() (*Entry, error)) (entry *Entry, cached bool, err error) {
	done := make(chan struct{})
	for {
		other, busy := s.inFlight.LoadOrStore(key, done)
		if !busy {
			break
		}
		wait(func() { <-other.(chan struct{}) })
	}
	defer close(done)
	defer s.inFlight.Delete(key)

	if entry, err = s.loadEntry(key); entry != nil || err != nil {
		return entry, true, err
	}
	if entry, err = compute(); err != nil {
		return nil, false, err
	}
	return entry, false, s.Backend.SetRecord(key, MustEncode(entry))
}

// Memoize is [Store.LoadOrCompute] for a single blob.
func (s *Store) Memoize(key cache.Key, wait WaitFunc, compute func() ([]byte, error)) (content []byte, err error) {
	entry, cached, err := s.LoadOrCompute(key, wait, func() (_ *Entry, err error) {
		if content, err = compute(); err != nil {
			return nil, err
		}
		body, err := s.PutBlob("", content)
		return &Entry{Outputs: []*Artifact{{Body: body}}}, err
	})
	if cached && err == nil {
		return s.GetBlob(entry.Outputs[0].Body)
	}
	return content, err
}
