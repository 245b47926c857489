// Package audit reads the API server's audit log, which is the one honest count of a client's requests.
package audit

import (
	"bufio"
	_ "embed" // for the policy
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"
)

// Policy tells the API server what to log.
//
//go:embed policy.yaml
var Policy []byte

// Log follows an audit log as it grows. It is safe for concurrent use.
type Log struct {
	path string

	mu       sync.Mutex
	offset   int64
	requests Requests
}

// Mark is a place in the log. The zero Mark is its start.
type Mark int

// Open follows the log at a path, which need not exist yet.
func Open(path string) *Log { return &Log{path: path} }

// Mark returns the log's present end.
func (l *Log) Mark() (Mark, error) {
	requests, err := l.Since(0)
	return Mark(len(requests)), err
}

// Since returns the requests that were answered after the mark, oldest first.
func (l *Log) Since(mark Mark) (Requests, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(); err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	return slices.Clip(l.requests[mark:]), nil
}

// WorkDuring returns a user's requests while something is done, less watches and the lease.
func (l *Log) WorkDuring(user string, do func() error) (Requests, error) {
	mark, err := l.Mark()
	if err != nil {
		return nil, err
	}
	if err := do(); err != nil {
		return nil, err
	}
	requests, err := l.Since(mark)
	return requests.By(user).Work(), err
}

func (l *Log) catchUp() error {
	file, err := os.Open(l.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return err
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // A line that is half written is read again next time.
		}
		if err != nil {
			return err
		}
		if err := l.add(line); err != nil {
			return err
		}
		l.offset += int64(len(line))
	}
}

// entry is the part of an audit.k8s.io/v1 Event that a Request needs.
type entry struct {
	Stage, Verb, RequestURI  string
	RequestReceivedTimestamp time.Time

	User           struct{ Username string }
	ObjectRef      struct{ APIGroup, APIVersion, Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
}

func (l *Log) add(line []byte) error {
	var e entry
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	// A stream is logged when it starts and again when it ends, which can be after its client has exited.
	isStream := e.Verb == "watch" || e.ObjectRef.Subresource == "portforward"
	if isStream != (e.Stage == "ResponseStarted") {
		return nil
	}
	uri, err := url.ParseRequestURI(e.RequestURI)
	if err != nil {
		return err
	}
	l.requests = append(l.requests, Request{
		Time: e.RequestReceivedTimestamp, User: e.User.Username,
		Verb: e.Verb, URI: e.RequestURI, DryRun: uri.Query().Has("dryRun"), Code: e.ResponseStatus.Code,
		Group: e.ObjectRef.APIGroup, Version: e.ObjectRef.APIVersion,
		Resource: e.ObjectRef.Resource, Subresource: e.ObjectRef.Subresource,
		Namespace: e.ObjectRef.Namespace, Name: e.ObjectRef.Name,
	})
	return nil
}
