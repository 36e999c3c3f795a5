# Writes OUTPUT, a C file that defines SYMBOL as the text of the INPUTS, one after another.
set(hex "")
foreach(input IN LISTS INPUTS)
    file(READ "${input}" text)
    # A checkout with CRLF line ends must give the same generated code.
    string(REPLACE "\r\n" "\n" text "${text}")
    string(HEX "${text}" bytes)
    string(APPEND hex "${bytes}")
endforeach()
string(REGEX REPLACE "(..)" "0x\\1,\n" values "${hex}")
file(WRITE "${OUTPUT}" "extern const unsigned char ${SYMBOL}[];\n"
                       "const unsigned char ${SYMBOL}[] = {\n${values}0};\n")
