package source

import (
	"context"
	"fmt"

	"github.com/phenoloom/phenoloom/internal/database"

	"github.com/phenoloom/phenoloom/cache"
)

// A Query is a [Source] in a database.
type Query struct{ Stage database.Reader }

// Fingerprint fetches and hashes the result on every run: a database offers no cheaper proof that it is unchanged.
func (q Query) Fingerprint(ctx context.Context, r *Resolver) (*Fingerprint, error) {
	request := q.Stage.DatabaseRequest()
	if request.Query != "" && !r.AllowsQueries {
		return nil, fmt.Errorf("the study's own SQL runs on database %s only with your consent; read the query, and if you trust it, add --allow-scripts", request.Connection)
	}
	snapshot, err := database.Fetch(ctx, request, r.MaxQueryBytes)
	if err != nil {
		return nil, err
	}
	q.Stage.SetSnapshot(snapshot)
	hasher := cache.NewHasher()
	size, err := snapshot.WriteTo(hasher)
	return &Fingerprint{Name: request.Name(), Digest: hasher.Digest(), Size: size}, err
}

// Prepare does nothing.
func (Query) Prepare(context.Context, *Resolver) error { return nil }
