! The same plate as in grid.h, with array sections. The first index is the one that is contiguous.
program plate
    use, intrinsic :: iso_fortran_env, only: int64, real64
    implicit none
    real(real64), parameter :: rate = 0.2_real64
    real(real64), allocatable :: u(:, :), next(:, :), old(:, :)
    real(real64) :: checksum
    integer(int64) :: start, finish, ticks_per_s
    integer :: n, steps, i, j, s

    n = argument(1)
    steps = argument(2)
    allocate (u(0:n + 1, 0:n + 1), source=0.0_real64)
    do concurrent (i=1:n, j=1:n)
        u(j, i) = 1 + mod(i/16 + 2*(j/16), 5)
    end do
    allocate (next, source=u)

    call system_clock(start, ticks_per_s)
    do s = 1, steps
        next(1:n, 1:n) = u(1:n, 1:n) + rate*(u(0:n - 1, 1:n) + u(2:n + 1, 1:n) &
                                           + u(1:n, 0:n - 1) + u(1:n, 2:n + 1) - 4*u(1:n, 1:n))
        call move_alloc(u, old)  ! swap the two grids without copying them
        call move_alloc(next, u)
        call move_alloc(old, next)
    end do
    call system_clock(finish)

    checksum = 0
    do i = 1, n
        checksum = checksum + sum([((1 + mod(i + 3*j, 7))*u(j, i)**2, j=1, n)])
    end do
    print '(a, d23.17)', 'checksum = ', checksum
    print '(a, f0.6, a)', 'solve: ', 1e3_real64*(finish - start)/ticks_per_s, ' ms'

contains

    integer function argument(position)
        integer, intent(in) :: position
        character(32) :: text
        integer :: status

        call get_command_argument(position, text)
        read (text, *, iostat=status) argument
        if (status /= 0 .or. argument < 1) error stop 'usage: fortran N STEPS'
    end function

end program
