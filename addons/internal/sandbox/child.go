package sandbox

import (
	"bufio"
	"encoding/gob"
	"io"
	"log"
	"os"
	"runtime/debug"
	"slices"

	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/render"
	"ballast.sh/ballast/addons/internal/sandbox/spawn"
)

const (
	// cacheSize bounds the files of the loaded charts. The last one is kept whatever its size.
	cacheSize = 4 * limit.MiB
	// restingMemory is as much as a child keeps between renders without returning what it can.
	restingMemory        = 48 * limit.MiB
	hurriedRestingMemory = 128 * limit.MiB
	// objectsInMessage is enough for a small chart to need only one.
	objectsInMessage = 8
)

// ServeIfChild never returns in a process that a Pool started. It is for an init function to call.
func ServeIfChild() {
	if os.Getenv(spawn.Variable) == "" {
		return
	}
	log.SetOutput(io.Discard) // Helm's warnings quote values
	volunteerForOOMKiller()
	c := child{in: make(chan toChild), out: gob.NewEncoder(os.Stdout)}
	go c.listen()
	resting := restingMemory
	if os.Getenv(spawn.Variable) == spawn.Hurried {
		resting = hurriedRestingMemory
	}
	for message := range c.in {
		c.serve(message.Job)
		if memoryInUse() > resting {
			debug.FreeOSMemory()
		}
	}
}

type child struct {
	in     chan toChild
	out    *gob.Encoder
	charts []cachedChart // the last used first
}

type cachedChart struct {
	digest string
	*render.Chart
}

// listen reads apart from the render, so that a template that loops cannot outlive the parent.
func (c *child) listen() {
	in := gob.NewDecoder(bufio.NewReader(os.Stdin))
	for {
		var message toChild
		if in.Decode(&message) != nil {
			os.Exit(exitOrphaned)
		}
		c.in <- message
	}
}

func (c *child) send(message toParent) {
	if c.out.Encode(message) != nil {
		os.Exit(exitOrphaned)
	}
}

func (c *child) ask(question toParent) toChild {
	c.send(question)
	return <-c.in
}

func (c *child) serve(j *job) {
	stop := watch(j.Budget)
	reply, err := c.do(j)
	stop()
	if err != nil {
		cause := fault.From(fault.RenderFailed, err)
		reply = toParent{Failure: &failure{Reason: cause.Reason, Message: cause.Error(), Temporary: cause.Temporary}}
	}
	c.send(reply)
}

func (c *child) do(j *job) (toParent, error) {
	input := Input{child: c, size: j.InputSize}
	if j.Parser != "" {
		parsed, err := parsers[j.Parser](input, j.Args)
		return toParent{Parsed: parsed}, err
	}
	if j.Unused {
		chart, err := c.load(j.Digest, input)
		if err != nil {
			return toParent{}, err
		}
		return toParent{Unused: chart.UnusedValues(j.Request)}, nil
	}
	result, err := c.render(j, input)
	// gob buffers each message whole, at both ends, so a large render goes in several.
	for len(result.Objects) > objectsInMessage {
		c.send(toParent{Objects: result.Objects[:objectsInMessage]})
		clear(result.Objects[:objectsInMessage])
		result.Objects = result.Objects[objectsInMessage:]
	}
	return toParent{Result: &result}, err
}

func (c *child) render(j *job, archive Input) (render.Result, error) {
	if j.Manifests {
		return render.Manifests(archive.Bytes(), j.Request)
	}
	chart, err := c.load(j.Digest, archive)
	if err != nil {
		return render.Result{}, err
	}
	return chart.Render(j.Request, func(query render.Query) render.Answer {
		return c.ask(toParent{Query: &query}).Answer
	})
}

func (c *child) load(digest string, archive Input) (*render.Chart, error) {
	wanted := cachedChart{digest: digest}
	if i := slices.IndexFunc(c.charts, func(cached cachedChart) bool { return cached.digest == digest }); i >= 0 {
		wanted = c.charts[i]
		c.charts = slices.Delete(c.charts, i, i+1)
	} else {
		var err error
		if wanted.Chart, err = render.Load(archive.Bytes()); err != nil {
			return nil, err
		}
	}
	size := wanted.Size
	c.charts = slices.DeleteFunc(c.charts, func(cached cachedChart) bool {
		size += cached.Size
		return limit.Size(size) > cacheSize
	})
	c.charts = slices.Insert(c.charts, 0, wanted)
	return wanted.Chart, nil
}
