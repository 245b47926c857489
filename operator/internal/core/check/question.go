package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// Question is one query or request of a direct probe.
type Question struct {
	// Network is udp or tcp, and Address has a port.
	Network, Address string
	// Name and Type are set for DNS. URL and Status, which is the one wanted, are set for HTTP.
	Name, Type string
	URL        string
	Status     int
	// Asked describes the request for messages, as in "pod a/b was asked on port 80 for /".
	Asked string
}

func (p Probe) serviceName() string {
	if p.DNS != nil {
		return p.DNS.Service
	}
	return p.HTTP.Service
}

// Service finds a direct probe's Service in a render. One in the release's namespace wins over one in another.
func (p Probe) Service(objects []object.Manifest, namespace string) (service object.Manifest, found bool) {
	for _, manifest := range objects {
		wins := !found || manifest.Namespace == namespace
		if manifest.Is("Service") && manifest.Name == p.serviceName() && wins {
			service = manifest
			found = true
		}
	}
	return service, found
}

// Selects reports whether a direct probe's Service would send traffic to the pods that a trial stands for.
func (p Probe) Selects(objects []object.Manifest, namespace string, plan trial.Plan) bool {
	service, found := p.Service(objects, namespace)
	return found && service.Namespace == plan.Workload.Namespace &&
		labels.SelectorFromValidatedSet(DecodeService(service.JSON).Spec.Selector).Matches(plan.Labels)
}

// DecodeService leaves out what has the wrong type. The server refuses such a Service.
func DecodeService(data []byte) (service corev1.Service) {
	_ = json.Unmarshal(data, &service)
	return service
}

// ports returns the Service's ports that the probe asks.
func (p Probe) ports(service corev1.Service) (ports []corev1.ServicePort, err error) {
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil, fmt.Errorf("Service %s selects no pods, so it is not the addon that answers there", service.Name)
	}
	for _, port := range service.Spec.Ports {
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		switch {
		case p.DNS != nil && port.Port == cmp.Or(p.DNS.Port, 53) && port.Protocol != corev1.ProtocolSCTP:
			ports = append(ports, port)
		case p.HTTP != nil && port.Port == cmp.Or(p.HTTP.Port, port.Port) && port.Protocol == corev1.ProtocolTCP:
			return []corev1.ServicePort{port}, nil
		}
	}
	if ports == nil {
		err = fmt.Errorf("Service %s does not have the check's port", service.Name)
	}
	return ports, err
}

// Questions lists the requests that a direct probe sends to a Service or to its pods. If there is nothing to send them to, it returns
// an Answer that says why.
func (p Probe) Questions(service corev1.Service, pods []*health.Pod) (questions []Question, none Answer) {
	ports, err := p.ports(service)
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *health.Pod) bool { return !pod.Ready })
	switch name := service.Namespace + "/" + service.Name; {
	case err != nil:
		return nil, Answer{Outcome: CannotAsk, Detail: err.Error()}
	case len(pods) == 0:
		return nil, Answer{Outcome: NoPods, Detail: "Service " + name + " has no ready pod"}
	case slices.ContainsFunc(pods, func(pod *health.Pod) bool { return pod.IP == "" }):
		return nil, Answer{Outcome: CannotAsk, Detail: "a pod of Service " + name + " has no IP address"}
	case p.Target == v1.TargetService:
		for _, port := range ports {
			questions = append(questions, p.questions("Service "+name, service.Spec.ClusterIP, port.Port, port.Protocol)...)
		}
		return questions, Answer{}
	}
	for _, pod := range pods {
		for _, port := range ports {
			number := cmp.Or(port.TargetPort.IntVal, port.Port)
			if name := port.TargetPort.StrVal; name != "" {
				number = pod.Ports[name]
			}
			if number != 0 { // A pod without a port of that name is not behind the Service.
				questions = append(questions, p.questions("pod "+service.Namespace+"/"+pod.Name, pod.IP, number, port.Protocol)...)
			}
		}
	}
	if questions == nil {
		none = Answer{Outcome: NoPods, Detail: "no ready pod has the target port of Service " + service.Name}
	}
	return questions, none
}

func (p Probe) questions(who, ip string, port int32, protocol corev1.Protocol) (questions []Question) {
	q := Question{Network: strings.ToLower(string(protocol)), Address: net.JoinHostPort(ip, strconv.Itoa(int(port)))}
	shown := func(text, masked string) string {
		if p.Masked {
			return masked
		}
		return text
	}
	if p.HTTP != nil {
		path := cmp.Or(p.HTTP.Path, "/")
		q.URL = strings.ToLower(cmp.Or(p.HTTP.Scheme, "HTTP")) + "://" + q.Address + path
		q.Status = int(cmp.Or(p.HTTP.Status, 200))
		q.Asked = fmt.Sprintf("%s was asked on port %d for %s", who, port, shown(path, "the check's path"))
		return []Question{q}
	}
	for i, name := range p.DNS.Names {
		q.Name = name
		q.Type = cmp.Or(p.DNS.Type, "A")
		q.Asked = fmt.Sprintf("%s was asked over %s for the %s record of %s", who, protocol, q.Type,
			shown(name, fmt.Sprint("the check's name ", i+1)))
		questions = append(questions, q)
	}
	return questions
}
