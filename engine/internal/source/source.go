// Package source fingerprints and opens the data that tasks read from outside the cache.
package source

import (
	"context"
	"sync"

	"github.com/phenoloom/phenoloom/cache"
)

// A Source is external data that a task reads.
type Source interface {
	// Fingerprint identifies the current content, for the task's key. It is called on every run and dry run.
	// It returns nil if the task's parameters already pin the content.
	Fingerprint(ctx context.Context, r *Resolver) (*Fingerprint, error)
	// Prepare makes the content readable by the stage. It is called only if the task is computed.
	Prepare(ctx context.Context, r *Resolver) error
}

// A Fingerprint identifies the content of a source.
type Fingerprint struct {
	// Name is the source as the study spells it.
	Name string `cbor:"Name"`
	// Path locates a file on this host. It is empty for a database.
	Path   string       `cbor:"-"`
	Digest cache.Digest `cbor:"Digest"`
	Size   int64        `cbor:"Size"`
	// Checksum is much faster to compute than Digest, and detects a modification during the run.
	Checksum uint64 `cbor:"Checksum"`
}

// A Resolver is the state that the sources of one run share.
type Resolver struct {
	// Cache stores downloads.
	Cache *cache.Store
	// AllowsQueries is the user's consent to run the study's own SQL.
	AllowsQueries bool
	// MaxQueryBytes limits the memory of a database result. Zero is no limit.
	MaxQueryBytes int64

	fingerprints  sync.Map // path → func() (Fingerprint, error), so that each file is hashed once
	downloadLocks sync.Map // SHA-256 → *sync.Mutex, so that each file is downloaded once
}
