package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/stages"
)

const (
	maxDownloadBytes = 32 << 30
	readIdleTimeout  = time.Minute
)

var (
	errDownloadSize   = fmt.Errorf("the file is over the limit of %d GiB", maxDownloadBytes>>30)
	errDigestMismatch = errors.New("digest mismatch")
	errReadTimeout    = fmt.Errorf("read timeout: no data received for %s", readIdleTimeout)
)

// A Download is a [Source] on the web. It is fetched once, and cached under its digest.
type Download struct{ *stages.Download }

// Fingerprint returns nil, because the parameter sha256 pins the content.
func (d Download) Fingerprint(_ context.Context, r *Resolver) (*Fingerprint, error) {
	d.findCached(r.Cache) // the lookup protects the cached file from garbage collection
	return nil, nil
}

// Prepare fetches the file, unless the cache has an intact copy.
func (d Download) Prepare(ctx context.Context, r *Resolver) error {
	mu, _ := r.downloadLocks.LoadOrStore(d.SHA256, new(sync.Mutex))
	mu.(*sync.Mutex).Lock()
	defer mu.(*sync.Mutex).Unlock()

	if digest, found := d.findCached(r.Cache); found && d.attachFile(ctx, r.Cache, digest) == nil {
		return nil
	}
	digest, err := d.fetchWithRetry(ctx, r.Cache)
	if err != nil {
		return fmt.Errorf("cannot download %s: %w", d.URL, err)
	}
	return cmp.Or(r.Cache.SetRecord(d.cacheKey(), digest[:]), d.attachFile(ctx, r.Cache, digest))
}

func (d Download) cacheKey() cache.Key { return artifact.NewKey("download", d.SHA256) }

func (d Download) findCached(store *cache.Store) (digest cache.Digest, found bool) {
	if record, err := store.Record(d.cacheKey()); err == nil {
		copy(digest[:], record)
		found, _ = store.Has(digest)
	}
	return digest, found
}

// attachFile verifies the cached file with the given digest, and sets the stage's file parameter to it.
func (d Download) attachFile(ctx context.Context, store *cache.Store, digest cache.Digest) error {
	fingerprint, err := hashFile(ctx, store.FilePath(digest))
	if err != nil {
		return err
	}
	if fingerprint.Name = d.URL.String(); fingerprint.Digest != digest {
		return fmt.Errorf("the cached copy of %s is corrupt; run again", d.URL)
	}
	*d.Destination = stages.File{Path: fingerprint.Name, Size: fingerprint.Size, Open: fingerprint.Open}
	return nil
}

// httpClient sends no Referer header after a redirect, because a URL's query may contain a token.
var httpClient = &http.Client{CheckRedirect: func(request *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	if request.Header.Del("Referer"); len(earlier) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return nil
}}

const loginHint = "if it requires a login, download it yourself and set `path` instead of `url`"

// A statusError is a response other than 200 OK.
type statusError struct {
	code       int
	retryAfter string
}

func (e *statusError) Error() string {
	message := fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
	if e.code == http.StatusUnauthorized || e.code == http.StatusForbidden {
		message += "; " + loginHint
	}
	return message
}

var transientStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// fetchWithRetry retries after a transient status, with the delay in Retry-After or else an exponential one.
func (d Download) fetchWithRetry(ctx context.Context, store *cache.Store) (cache.Digest, error) {
	const maxAttempts, maxDelay = 4, time.Minute
	for attempt := 1; ; attempt++ {
		digest, err := d.fetch(ctx, store)
		status, ok := errors.AsType[*statusError](err)
		if !ok || !slices.Contains(transientStatuses, status.code) || attempt == maxAttempts {
			return digest, err
		}
		delay := time.Second << (attempt - 1)
		if seconds, err := strconv.ParseUint(status.retryAfter, 10, 31); err == nil {
			delay = time.Duration(seconds) * time.Second
		} else if date, err := http.ParseTime(status.retryAfter); err == nil {
			delay = time.Until(date)
		}
		select {
		case <-time.After(min(delay, maxDelay)):
		case <-ctx.Done():
			return digest, context.Cause(ctx)
		}
	}
}

func (d Download) fetch(ctx context.Context, store *cache.Store) (cache.Digest, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(readIdleTimeout, func() { cancel(errReadTimeout) })
	defer idleTimer.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.URL.Address(), nil)
	if err != nil {
		return cache.Digest{}, err
	}
	request.Header.Set("Accept-Encoding", "identity") // sha256 is the digest of the file as stored
	response, err := httpClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return cache.Digest{}, failure.Err // omits the URL, which may contain a token
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return cache.Digest{}, &statusError{response.StatusCode, response.Header.Get("Retry-After")}
	case response.ContentLength > maxDownloadBytes:
		return cache.Digest{}, errDownloadSize
	}
	body := &verifiedBody{body: response.Body, expected: d.SHA256, hash: sha256.New(), idleTimer: idleTimer}
	digest, err := store.PutFile(body)
	if errors.Is(body.err, errDigestMismatch) && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return digest, fmt.Errorf("the server sent a web page instead of the file; %s", loginHint)
	}
	return digest, cmp.Or(body.err, err)
}

// A verifiedBody returns an error instead of io.EOF if its digest is not the expected one, so that it is never cached.
type verifiedBody struct {
	body      io.Reader
	expected  [32]byte
	hash      hash.Hash
	size      int64
	idleTimer *time.Timer
	err       error
}

func (v *verifiedBody) Read(b []byte) (int, error) {
	n, err := v.body.Read(b)
	v.idleTimer.Reset(readIdleTimeout)
	v.hash.Write(b[:n])
	switch v.size += int64(n); {
	case v.size > maxDownloadBytes:
		v.err = errDownloadSize
	case errors.Is(err, io.ErrUnexpectedEOF):
		v.err = fmt.Errorf("the connection closed after %d bytes, before the end of the file; run again", v.size)
	case !errors.Is(err, io.EOF):
		v.err = err
	case [32]byte(v.hash.Sum(nil)) != v.expected:
		v.err = fmt.Errorf("%w: its %d bytes have the SHA-256 %x, and the study expects %x; "+
			"if the file was meant to change, set `sha256` to the new digest", errDigestMismatch, v.size, v.hash.Sum(nil), v.expected)
	}
	return n, cmp.Or(v.err, err)
}
