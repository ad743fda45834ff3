"""What a plugin imports from `kernelwatt`. A plugin's source hash covers all of it."""

from kernelwatt.errors import BadInput as BadInput
from kernelwatt.workloads.backend import Backend as Backend
from kernelwatt.workloads.estimates import Estimate as Estimate
from kernelwatt.workloads.estimates import agrees_with as agrees_with
from kernelwatt.workloads.problem import Demand as Demand
from kernelwatt.workloads.problem import MonteCarlo as MonteCarlo
from kernelwatt.workloads.problem import Problem as Problem
from kernelwatt.workloads.problem import Verdict as Verdict
from kernelwatt.workloads.problem import choice_parameter as choice_parameter
from kernelwatt.workloads.problem import file_parameter as file_parameter
from kernelwatt.workloads.problem import parameter as parameter
from kernelwatt.workloads.tolerances import close_to as close_to
from kernelwatt.workloads.tolerances import exactly as exactly
