// Package history finds the event log, wherever it is, and asks it addonctl's questions.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/addons/egress"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

const (
	urlVariable = "ADDONCTL_HISTORY_URL"
	// answerTimeout is longer than the server holds back a page for a follower.
	answerTimeout = 45 * time.Second
)

// Flags say where the log is, when it is not to be reached through the leader's pod. The zero value always goes through that pod.
type Flags struct {
	url, file string
	copy      bool
	cmd       *cobra.Command
}

// AddURLFlag gives a command --history-url.
func AddURLFlag(cmd *cobra.Command) *Flags {
	f := &Flags{cmd: cmd}
	cmd.Flags().StringVar(&f.url, "history-url", "", "Read history from this `URL`, without a port-forward (default $"+urlVariable+")")
	return f
}

// AddCopyFlag adds --copy. Call it after AddFlags.
func (f *Flags) AddCopyFlag() *Flags {
	f.cmd.Flags().BoolVar(&f.copy, "copy", false, "Read the copy of history in the API server, even if the operator is up")
	f.cmd.MarkFlagsMutuallyExclusive("history-url", "log-file", "copy")
	return f
}

// AddFlags gives a command --history-url and --log-file.
func AddFlags(cmd *cobra.Command) *Flags {
	f := AddURLFlag(cmd)
	cmd.Flags().StringVar(&f.file, "log-file", "", "Read history from this backup `file`, without a cluster")
	cmd.MarkFlagsMutuallyExclusive("history-url", "log-file")
	return f
}

// Offline reports whether the log is a file, so that no cluster is needed.
func (f *Flags) Offline() bool { return f.file != "" }

// Source is an open log. Its errors say what to do next.
type Source struct {
	reader store.Reader
	// advise adds that advice to an error.
	advise func(error) error
	close  func()
	// Fallback is why the operator could not be asked, if the copy is read in its place.
	Fallback error
}

// Open opens the log that the flags name, or else the operator's, or else its copy. When Offline, cluster may be nil.
func (f *Flags) Open(ctx context.Context, conn *cluster.Conn) (*Source, error) {
	if f.Offline() {
		return openFile(ctx, f.file)
	}
	var failure error
	if !f.copy {
		source, err := f.OpenOperator(ctx, conn)
		if err == nil || exit.CodeOf(err) == exit.Usage || ctx.Err() != nil {
			return source, err
		}
		failure = err
	}
	reader, err := openCopy(ctx, conn)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	return &Source{reader: reader, advise: func(err error) error { return err }, close: func() {}, Fallback: failure}, nil
}

// Warning says that the copy is read, if that was not asked for.
func (s *Source) Warning() string {
	if s.Fallback == nil {
		return ""
	}
	cause, _, _ := strings.Cut(s.Fallback.Error(), "\n")
	return "This is the copy of history in the API server, which may lack the last minute. The operator cannot be reached: " + cause
}

// OpenOperator opens the running operator's log, and makes sure that it answers.
func (f *Flags) OpenOperator(ctx context.Context, conn *cluster.Conn) (*Source, error) {
	source, err := f.connect(ctx, conn)
	if err != nil {
		return nil, err
	}
	// This query is only a ping. No event is that late, and a query with a cursor does not make the operator flush its counters to the log.
	if _, err := source.Query(ctx, store.Query{After: store.Cursor{LogID: "none", Time: time.Now().AddDate(100, 0, 0)}}); err != nil {
		source.Close()
		return nil, err
	}
	return source, nil
}

func (f *Flags) connect(ctx context.Context, conn *cluster.Conn) (*Source, error) {
	address := cmp.Or(f.url, os.Getenv(urlVariable))
	if f.cmd == nil || conn.InFleet {
		address = "" // The server at that URL belongs to one cluster, and must not be sent the others' tokens.
	}
	if _, ok := egress.ParseURL(address); address != "" && !ok {
		return nil, exit.Usage.Errorf("the history URL %q should look like http://%s", address, names.HistoryAddress)
	}
	access, err := readAccess(ctx, conn)
	if err != nil {
		return nil, err
	}
	if address == "" {
		return openLeader(ctx, conn, access)
	}
	return served(address, access.token, func(err error) error {
		return fmt.Errorf(
			"%w\nIs the operator of this cluster the one at %s? Without --history-url and $%s, addonctl finds it by itself",
			err, address, urlVariable)
	}), nil
}

func openFile(ctx context.Context, path string) (*Source, error) {
	archive, err := eventlog.OpenArchive(ctx, path)
	if err != nil {
		return nil, FileError(path, err)
	}
	return &Source{
		reader: archive, close: func() { _ = archive.Close() },
		advise: func(err error) error { return FileError(path, err) },
	}, nil
}

// FileError says why a log file cannot be read.
func FileError(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return exit.Usage.Errorf("there is no file %s", path)
	case errors.Is(err, eventlog.ErrLocked):
		return fmt.Errorf("an operator has %s open; `addonctl log backup FILE` makes a copy that can be read", path)
	}
	return fmt.Errorf("reading %s: %w", path, err)
}

func served(address, token string, advise func(error) error) *Source {
	client := &http.Client{
		Transport:     &http.Transport{Proxy: egress.Proxy, ResponseHeaderTimeout: answerTimeout},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Source{reader: store.Client{URL: address, Token: token, HTTP: client}, advise: advise, close: client.CloseIdleConnections}
}

// Query returns the first page of an answer.
func (s *Source) Query(ctx context.Context, query store.Query) (store.Page, error) {
	page, err := s.reader.Query(ctx, query)
	return page, s.explain(ctx, err)
}

// At returns the state as it was at a time.
func (s *Source) At(ctx context.Context, t time.Time) (store.Moment, error) {
	moment, err := s.reader.At(ctx, t)
	return moment, s.explain(ctx, err)
}

// Backup saves a verified copy of a running operator's log.
func (s *Source) Backup(ctx context.Context, path string) (store.Summary, error) {
	client, ok := s.reader.(store.Client)
	if !ok {
		return store.Summary{}, errors.New("only a running operator's log can be backed up")
	}
	return eventlog.Backup(ctx, client, path)
}

func (s *Source) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return s.advise(err)
}

// Close closes the file or the port-forward.
func (s *Source) Close() { s.close() }
