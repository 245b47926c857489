package eventlog

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"
)

func serve(t testing.TB, l *Log) store.Client {
	server := httptest.NewServer(Handler(func() *Log { return l }, func() string { return "token" }))
	t.Cleanup(server.Close)
	return store.Client{URL: server.URL, Token: "token"}
}

func TestServerAnswersOnlyReadsThatCarryTheToken(t *testing.T) {
	l := newFixture(t).open()
	for _, test := range []struct {
		log                    *Log
		token, header, request string
		want                   int
	}{
		{l, "t", "Bearer t", "GET /v1/events", http.StatusOK},
		{l, "t", "", "GET /v1/events", http.StatusUnauthorized},
		{l, "t", "Bearer u", "GET /v1/backup", http.StatusUnauthorized},
		{l, "t", "t", "GET /v1/state", http.StatusUnauthorized},
		{l, "", "Bearer ", "GET /v1/events", http.StatusUnauthorized},
		{l, "t", "Bearer t", "POST /v1/events", http.StatusMethodNotAllowed},
		{l, "t", "Bearer t", "GET /v1/events?since=noon", http.StatusBadRequest},
		{l, "t", "Bearer t", "GET /v1/events?adon=a", http.StatusBadRequest},
		{l, "t", "Bearer t", "GET /v1/state", http.StatusBadRequest},
		{nil, "t", "Bearer t", "GET /v1/events", http.StatusServiceUnavailable},
	} {
		method, target, _ := strings.Cut(test.request, " ")
		request, response := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", test.header)
		Handler(func() *Log { return test.log }, func() string { return test.token }).ServeHTTP(response, request)
		if response.Code != test.want {
			t.Errorf("%s with %q: got %d, want %d", test.request, test.header, response.Code, test.want)
		}
	}
	client := serve(t, l)
	client.Token = "other"
	if _, err := client.Query(t.Context(), store.Query{}); err == nil || !strings.Contains(err.Error(), "refused the token") {
		t.Errorf("a client with the wrong token got %v", err)
	}
}

func TestAFollowerGetsEachEventOnceAlsoAcrossANewLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	l := f.open()
	client, query := serve(t, l), store.Query{Addon: "a", Types: []store.Type{store.Repaired}}
	page, err := client.Query(t.Context(), query)
	f.must(err)
	for n := range 4 {
		go func() {
			f.advance(time.Second)
			l.Append(repair("b", 9), repair("a", n))
		}()
		query.After, query.Wait = page.Next, true
		page, err = client.Query(t.Context(), query)
		f.must(err)
		equal(t, "the next events", []int64{int64(n)}, revisions(page.Items))
		if n == 1 {
			f.must(os.Remove(f.path()))
			f.eventually("there is a new log", func() bool {
				return exists(f.path()) && l.Sync(t.Context()) == nil && len(f.events(l, store.Query{Addon: "a"})) == 1
			})
		}
	}
}

func TestABackupReadsOfflineAndRestoresWithAGap(t *testing.T) {
	f := newFixture(t)
	l := f.open()
	f.fill(l, 10, 2)
	restored := newFixture(t)
	summary, err := Backup(t.Context(), serve(t, l), restored.path())
	f.must(err)
	events := f.events(l, store.Query{})
	equal(t, "the summary", store.Summary{LogID: events[0].LogID, Events: 11, Gaps: 1, Addons: 2, Oldest: epoch, Newest: f.Now(), Bytes: summary.Bytes}, summary)

	before := f.read(restored.path())
	archive, err := OpenArchive(t.Context(), restored.path())
	f.must(err)
	equal(t, "the backup's events", events, f.events(archive, store.Query{}))
	equal(t, "its last state", states(l), f.at(archive, f.Now()).Addons)
	equal(t, "a time after its end", "the file ends at 2026-03-01T12:00:10Z", f.at(archive, f.Now().Add(time.Second)).Unknown)
	f.must(archive.Close())
	equal(t, "the file after reading", before, f.read(restored.path()))

	restored.advance(time.Hour)
	gap := f.gaps(restored.open())[1]
	equal(t, "when the Gap began", f.Now(), gap.Memo.Since)
	if gap.LogID == summary.LogID {
		t.Error("the restored log gives the original's numbers to other events")
	}
}

func TestAFailedBackupLeavesTheOldOneAlone(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(f.path(), []byte("yesterday"), 0o600))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("a proxy's page")) }))
	defer server.Close()
	if _, err := Backup(t.Context(), store.Client{URL: server.URL}, f.path()); !errors.Is(err, ErrDamaged) {
		t.Errorf("Backup = %v, want damage", err)
	}
	names, _ := filepath.Glob(filepath.Join(f.Dir, "*"))
	equal(t, "the folder", []string{f.path()}, names)
	equal(t, "the old backup", "yesterday", string(f.read(f.path())))
}
