package eventlog

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// stallTimeout ends a backup whose client has stopped reading: while it lasts, no page is reused.
const stallTimeout = 30 * time.Second

// Handler serves a log, read-only, to requests that carry the token as a bearer token.
// log returns nil while this operator is not the leader. An empty token admits nobody.
func Handler(log func() *Log, token func() string) http.Handler {
	mux := http.NewServeMux()
	for path, serve := range map[string]func(*Log, http.ResponseWriter, *http.Request){
		store.EventsPath: (*Log).serveEvents, store.StatePath: (*Log).serveState, store.BackupPath: (*Log).serveBackup,
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			l := log()
			if l == nil {
				http.Error(w, "this operator is not the leader, so it has no log open", http.StatusServiceUnavailable)
				return
			}
			serve(l, w, r)
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		want := token()
		got, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if want == "" || !bearer || subtle.ConstantTimeCompare([]byte(got), []byte(want)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "history needs the token in Secret ballast-history", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (l *Log) serveEvents(w http.ResponseWriter, r *http.Request) {
	query, err := store.ParseQuery(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	page, err := l.Query(r.Context(), query)
	answer(w, page, err)
}

func (l *Log) serveState(w http.ResponseWriter, r *http.Request) {
	t, err := time.Parse(time.RFC3339Nano, r.URL.Query().Get("at"))
	if err != nil {
		http.Error(w, "parameter at: "+err.Error(), http.StatusBadRequest)
		return
	}
	moment, err := l.At(r.Context(), t)
	answer(w, moment, err)
}

func answer[T store.Page | store.Moment](w http.ResponseWriter, value T, err error) {
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
}

func refuse(w http.ResponseWriter, err error) {
	message := err.Error()
	if errors.Is(err, journal.ErrDamaged) {
		message += ". The operator is setting it aside and starting a new one"
	}
	http.Error(w, message, http.StatusServiceUnavailable)
}

func (l *Log) serveBackup(w http.ResponseWriter, r *http.Request) {
	l.flushPasses(0)
	file, problem := l.synced(r.Context())
	if file == nil {
		refuse(w, problem)
		return
	}
	begun := false
	err := l.view(r.Context(), file, func(v journal.View) error {
		begun = true
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Length", strconv.FormatInt(v.Length(), 10))
		_, err := v.WriteTo(download{l, w})
		return err
	})
	// Once begun, the client learns of a failure from the missing bytes.
	if err != nil && !begun {
		refuse(w, err)
	}
}

// download gives up on a stalled client, and when the log closes.
type download struct {
	log      *Log
	response http.ResponseWriter
}

func (d download) Write(data []byte) (int, error) {
	if d.log.closing.Err() != nil {
		return 0, errClosed
	}
	_ = http.NewResponseController(d.response).SetWriteDeadline(time.Now().Add(stallTimeout))
	return d.response.Write(data)
}
