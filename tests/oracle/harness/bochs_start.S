/* The last 64 KB of a 2 MB ROM, for bochs.py. It enters 64-bit mode with every vector register
 * switched on, copies the ROM to PROGRAM, and jumps there. */
    .set TABLES, 0x1000
    .set STACK, 0x1000000
    .set ROM, 0xffe00000

    .code16
reset:
    lgdtl %cs:descriptors_place - reset
    mov $TABLES, %di
    mov $0x3000, %cx
    xor %al, %al
    rep stosb
    movl $TABLES + 0x1000 + 3, TABLES
    movl $TABLES + 0x2000 + 3, TABLES + 0x1000
    movl $TABLES + 0x2000 + 3, TABLES + 0x1000 + 3 * 8
    movl $ROM + 0x83, TABLES + 0x2000 + 511 * 8
    mov $TABLES + 0x2000, %di       /* 64 MB lie at their own addresses, in pages of 2 MB */
    mov $0x83, %eax
1:  mov %eax, (%di)
    add $8, %di
    add $0x200000, %eax
    cmp $0x4000000, %eax
    jb 1b
    mov $TABLES, %eax
    mov %eax, %cr3
    mov $0x40620, %eax              /* PAE, OSFXSR, OSXMMEXCPT and OSXSAVE */
    mov %eax, %cr4
    mov $0xd, %eax                  /* of x87, SSE, AVX and AVX-512, the state that there is */
    xor %ecx, %ecx
    cpuid
    and $0xe7, %eax
    xor %ecx, %ecx
    xor %edx, %edx
    xsetbv
    mov $0xc0000080, %ecx           /* EFER.LME */
    rdmsr
    or $0x100, %eax
    wrmsr
    mov $0x80000033, %eax           /* paging, protection and the FPU */
    mov %eax, %cr0
    ljmpl $8, $0xf0000 + copy - reset

    .code64
copy:
    mov $ROM, %esi
    mov $PROGRAM, %edi
    mov $0x200000 / 8, %ecx
    rep movsq
    mov $STACK - 8, %esp
    mov $PROGRAM, %eax
    jmp *%rax

descriptors:
    .quad 0, 0x00209b0000000000
descriptors_place:
    .word 15
    .long 0xf0000 + descriptors - reset

    .code16
    .org 0xfff0
    ljmp $0xf000, $0                /* to the copy of the ROM below 1 MB */
    .org 0x10000
