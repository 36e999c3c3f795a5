# Writes OUTPUT, a C file that defines SYMBOL as the text of the INPUTS, one after another.
# With a ROOT, the INPUTS are relative to it, and each gives its path, a NUL, its text and a NUL.
set(hex "")
foreach(input IN LISTS INPUTS)
    if(ROOT)
        string(HEX "${input}" path)
        string(APPEND hex "${path}00")
        set(input "${ROOT}/${input}")
    endif()
    file(READ "${input}" text)
    # A checkout with CRLF line ends must give the same generated code.
    string(REPLACE "\r\n" "\n" text "${text}")
    string(HEX "${text}" bytes)
    string(APPEND hex "${bytes}")
    if(ROOT)
        string(APPEND hex "00")
    endif()
endforeach()
string(REGEX REPLACE "(..)" "0x\\1,\n" values "${hex}")
file(WRITE "${OUTPUT}" "extern const unsigned char ${SYMBOL}[];\n"
                       "const unsigned char ${SYMBOL}[] = {\n${values}0};\n")
